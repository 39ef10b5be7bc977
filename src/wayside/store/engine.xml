<!-- Settings of the embedded engine as a whole. Its default caches take most of a machine. -->
<clickhouse>
    <timezone>UTC</timezone>
    <mark_cache_size>268435456</mark_cache_size>
    <index_mark_cache_size>33554432</index_mark_cache_size>
    <primary_index_cache_size>268435456</primary_index_cache_size>
    <columns_cache_size>0</columns_cache_size>
    <!-- Deleting makes a task for every part, and the engine sleeps whenever this queue is full. -->
    <background_pool_size>2</background_pool_size>
    <background_merges_mutations_concurrency_ratio>48</background_merges_mutations_concurrency_ratio>
    <merges_mutations_memory_usage_soft_limit>805306368</merges_mutations_memory_usage_soft_limit>
    <merge_tree>
        <!-- A write is on disk when it returns, and stays there through a merge. -->
        <fsync_after_insert>1</fsync_after_insert>
        <fsync_part_directory>1</fsync_part_directory>
        <min_rows_to_fsync_after_merge>1</min_rows_to_fsync_after_merge>
        <!-- A month that has not changed for an hour becomes few parts, each of which costs a seek. -->
        <min_age_to_force_merge_seconds>3600</min_age_to_force_merge_seconds>
        <min_age_to_force_merge_on_partition_only>1</min_age_to_force_merge_on_partition_only>
        <!-- Fresh, small parts wait to be merged many at a time, which rewrites a row less often. -->
        <merge_selector_small_parts_min_count>20</merge_selector_small_parts_min_count>
        <merge_selector_small_parts_max_age>10</merge_selector_small_parts_max_age>
        <old_parts_lifetime>1</old_parts_lifetime>
        <cleanup_delay_period>2</cleanup_delay_period>
        <max_cleanup_delay_period>10</max_cleanup_delay_period>
        <cleanup_delay_period_random_add>1</cleanup_delay_period_random_add>
        <number_of_free_entries_in_pool_to_execute_mutation>0</number_of_free_entries_in_pool_to_execute_mutation>
        <number_of_free_entries_in_pool_to_lower_max_size_of_merge>2</number_of_free_entries_in_pool_to_lower_max_size_of_merge>
        <number_of_free_entries_in_pool_to_execute_optimize_entire_partition>0</number_of_free_entries_in_pool_to_execute_optimize_entire_partition>
    </merge_tree>
</clickhouse>
