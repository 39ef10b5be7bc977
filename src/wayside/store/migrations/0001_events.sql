-- docs/architecture.md gives the reasons for this layout. Missing text is stored as ''.

CREATE TABLE IF NOT EXISTS reads_aside (
    time DateTime64(3, 'UTC') CODEC(T64, ZSTD(1)),
    -- A (camera, checkpoint) pair as sent; the catalog holds the names.
    sender UInt32 CODEC(T64, ZSTD(1)),
    -- Normalised, then corrected.
    plate String,
    -- As sent, or NULL where that equals `plate`.
    plate_read Nullable(String),
    direction LowCardinality(String),
    lane Nullable(Int8),
    speed Nullable(Float64) CODEC(ALP, ZSTD(1)),
    confidence Nullable(Float64) CODEC(ALP, ZSTD(1)),
    vehicle_class LowCardinality(String),
    id String,
    id_key UInt32 MATERIALIZED CRC32(id),
    -- Numbers the identical plateless rows of one file.
    copy UInt32,
    origin Enum8('live' = 0, 'import' = 1, 'retained' = 2, 'replay' = 3),
    import_id UInt32,
    -- The commit, less `time` for a live row: a small delay packs into one byte, a time into four.
    arrival Int64 CODEC(T64, ZSTD(1))
) ENGINE = MergeTree PARTITION BY toYYYYMM(time) ORDER BY (toStartOfHour(time), sender, time)
SETTINGS index_granularity = 2048, default_compression_codec = 'ZSTD(1)', auto_statistics_types = '';

CREATE TABLE IF NOT EXISTS reads AS reads_aside
ENGINE = MergeTree PARTITION BY toYYYYMM(time) PRIMARY KEY plate ORDER BY (plate, time)
SETTINGS index_granularity = 2048, min_compress_block_size = 16384,
    default_compression_codec = 'ZSTD(1)', auto_statistics_types = '';

ALTER TABLE reads
    ADD INDEX IF NOT EXISTS commits
        arrival + toUnixTimestamp64Milli(time) * (origin = 'live') TYPE minmax GRANULARITY 256,
    ADD PROJECTION IF NOT EXISTS by_time (SELECT *, id_key ORDER BY toStartOfHour(time), sender, time),
    ADD PROJECTION IF NOT EXISTS totals (
        SELECT toDate(time), sender, count(), sum(speed), count(speed), max(time),
            max(arrival + toUnixTimestamp64Milli(time) * (origin = 'live'))
        GROUP BY toDate(time), sender
    );

CREATE TABLE IF NOT EXISTS counts_aside (
    time DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
    sender UInt32,
    count Int32,
    direction LowCardinality(String),
    lane Nullable(Int8),
    vehicle_class LowCardinality(String),
    speed Nullable(Float64) CODEC(ALP, ZSTD(1)),
    id String,
    id_key UInt32 MATERIALIZED CRC32(id),
    copy UInt32,
    origin Enum8('live' = 0, 'import' = 1, 'retained' = 2, 'replay' = 3),
    import_id UInt32,
    arrival Int64 CODEC(T64, ZSTD(1))
) ENGINE = MergeTree PARTITION BY toYYYYMM(time) ORDER BY (toStartOfHour(time), sender, time)
SETTINGS default_compression_codec = 'ZSTD(1)', auto_statistics_types = '';

CREATE TABLE IF NOT EXISTS counts AS counts_aside;

-- A bad row that is sent again is shown once, with the time it first came.
CREATE TABLE IF NOT EXISTS rejects (
    ingested DateTime64(3, 'UTC'),
    stream LowCardinality(String),
    import_id UInt32,
    row Int64,
    reason String,
    payload String,
    earliness UInt64 MATERIALIZED bitNot(toUInt64(toUnixTimestamp64Milli(ingested)))
) ENGINE = ReplacingMergeTree(earliness)
ORDER BY (stream, import_id, row * (import_id > 0), cityHash64(payload))
SETTINGS default_compression_codec = 'ZSTD(1)', auto_statistics_types = '';

-- Not sorted by plate: the order would tell an analyst about the plates behind the pseudonyms.
CREATE TABLE IF NOT EXISTS legs (
    day Date,
    plate String,
    from_checkpoint LowCardinality(String),
    to_checkpoint LowCardinality(String),
    departed DateTime64(3, 'UTC') CODEC(T64, ZSTD(1)),
    seconds Float64 CODEC(ALP, ZSTD(1))
) ENGINE = MergeTree PARTITION BY day ORDER BY (from_checkpoint, to_checkpoint, departed)
SETTINGS default_compression_codec = 'ZSTD(1)', auto_statistics_types = '';
