-- For wrk: posts one new read per request, and ends by printing the tally as JSON.
-- The argument is a region code, which keeps this run's events apart from other runs'.

local PLATES = 99991 -- A prime, so that a plate and a millisecond never come round together.
local CHECKPOINTS = 200
local LETTERS = "ABEKMHOPCTYX"
local EVENT = '{"time":"%s.%03dZ","plate":"A%03d%s%s%s","camera":"K%03d-N1","checkpoint":"K%03d",'
  .. '"direction":"N","lane":1,"speed":%d,"confidence":0.93,"vehicle_class":"car"}'

local threads, sent, region, second, stamp = {}, 0, nil, nil, nil
acknowledged = 0

local function letter(number)
  local at = math.floor(number) % #LETTERS + 1
  return LETTERS:sub(at, at)
end

function setup(thread)
  table.insert(threads, thread)
end

function init(arguments)
  region = arguments[1]
end

function request()
  local now = os.time()
  if now ~= second then
    second, stamp = now, os.date("!%Y-%m-%dT%H:%M:%S", now)
  end
  sent = sent + 1
  local plate, site = sent % PLATES, sent % CHECKPOINTS + 1
  local body = EVENT:format(stamp, sent % 1000, plate % 1000, letter(plate / 1000),
    letter(plate / 1000 / #LETTERS), region, site, site, 30 + sent % 47)
  return wrk.format("POST", nil, nil, body)
end

function response(status)
  if status == 200 then
    acknowledged = acknowledged + 1
  end
end

function done(summary)
  local errors = summary.errors
  print(string.format('{"acknowledged":%d,"seconds":%f,"refused":%d}',
    threads[1]:get("acknowledged"), summary.duration / 1e6,
    errors.status + errors.connect + errors.read + errors.write))
end
