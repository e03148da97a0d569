//! The functions and pragmas that reach no table. Any other function may be the user's own, with statements in its body.

/// Those of Postgres, MySQL and SQLite, and of their usual extensions. A final `*` stands for any ending.
const FUNCTIONS: [&str; 11] = [
    // Syntax that parses as a call.
    "all any array cast coalesce convert cube default exists greatest grouping if ifnull iif interval isnull least \
     likelihood likely match nullif num_nonnulls num_nulls nvl raise rollup row some typeof unlikely values",
    // Aggregates and windows.
    "any_value avg bit_and bit_or bit_xor bool_and bool_or corr count covar_pop covar_samp cume_dist dense_rank every \
     first_value group_concat lag last_value lead max median min mode nth_value ntile percent_rank percentile_cont \
     percentile_disc range_agg rank regr_* row_number std stddev stddev_pop stddev_samp string_agg sum total var_pop \
     var_samp variance",
    // Numbers.
    "abs acos acosh asin asinh atan atan2 atanh bit_count cbrt ceil ceiling conv cos cosh cot crc32 degrees div exp \
     factorial floor gcd lcm ln log log10 log2 mod pi pow power radians rand random round scale sign sin sinh sqrt tan \
     tanh trunc truncate width_bucket",
    // Text and bytes.
    "ascii bin bit_length btrim char char_length character_length chr concat concat_ws convert_from convert_to decode \
     elt encode field find_in_set format from_base64 get_bit get_byte glob hex initcap insert instr lcase left length \
     like locate lower lpad ltrim mid normalize oct octet_length ord overlay position printf quote quote_ident \
     quote_literal quote_nullable randomblob regexp regexp_* repeat replace reverse right rpad rtrim set_bit set_byte \
     soundex space split_part starts_with strcmp string_to_array string_to_table strpos substr substring \
     substring_index to_ascii to_base64 to_char to_hex to_number translate trim ucase unaccent unhex unicode upper \
     zeroblob",
    // Time.
    "adddate addtime age clock_timestamp convert_tz curdate current_date current_time current_timestamp curtime date \
     date_add date_bin date_format date_part date_sub date_subtract date_trunc datediff datetime day dayname dayofmonth \
     dayofweek dayofyear extract from_days from_unixtime hour isfinite julianday justify_days justify_hours \
     justify_interval last_day localtime localtimestamp make_date make_interval make_time make_timestamp \
     make_timestamptz makedate maketime microsecond minute month monthname now quarter sec_to_time second \
     statement_timestamp str_to_date strftime subdate subtime sysdate time time_bucket time_format time_to_sec timediff \
     timeofday timestamp timestampadd timestampdiff timezone to_date to_days to_timestamp transaction_timestamp \
     unix_timestamp unixepoch utc_date utc_time utc_timestamp week weekday weekofyear year yearweek",
    // JSON, arrays and ranges.
    "array_* cardinality daterange generate_series generate_subscripts hstore int4range int8range isempty json json_* \
     jsonb jsonb_* lower_inc lower_inf numrange range_merge row_to_json to_json to_jsonb trim_array tsrange tstzrange \
     unnest upper_inc upper_inf",
    // Search.
    "bm25 highlight levenshtein matchinfo offsets phraseto_tsquery plainto_tsquery setweight similarity snippet \
     strict_word_similarity to_tsquery to_tsvector ts_headline ts_rank ts_rank_cd websearch_to_tsquery word_similarity",
    // Hashes and identifiers.
    "aes_decrypt aes_encrypt bin_to_uuid crypt digest gen_random_bytes gen_random_uuid gen_salt hashtext \
     hashtextextended hmac md5 pgp_pub_* pgp_sym_* random_bytes sha sha1 sha2 sha224 sha256 sha384 sha512 uuid \
     uuid_generate_* uuid_nil uuid_short uuid_to_bin uuidv4 uuidv7",
    // Places and addresses.
    "cosine_distance earth_box earth_distance host inet inet6_aton inet6_ntoa inet_aton inet_ntoa l2_distance \
     ll_to_earth masklen network point st_*",
    // The session, its locks and its sequences.
    "changes connection_id current_catalog current_database current_role current_schema current_setting current_user \
     currval database found_rows get_lock last_insert_id last_insert_rowid lastval nextval pg_advisory_* \
     pg_backend_pid pg_current_xact_id pg_get_serial_sequence pg_notify pg_sleep pg_try_advisory_* release_lock \
     row_count schema session_user set_config setval sleep total_changes txid_current user",
    // The server.
    "pg_column_size pg_database_size pg_is_in_recovery pg_relation_size pg_size_pretty pg_total_relation_size \
     pg_typeof pragma_table_info sqlite_version to_regclass version",
];

/// SQLite's settings, and its questions about the schema.
const PRAGMAS: &str = "analysis_limit application_id auto_vacuum automatic_index busy_timeout cache_size cache_spill \
    case_sensitive_like cell_size_check checkpoint_fullfsync cipher_* compile_options data_version database_list \
    defer_foreign_keys encoding foreign_key_list foreign_keys freelist_count fullfsync hard_heap_limit index_info \
    index_list index_xinfo journal_mode journal_size_limit key legacy_alter_table locking_mode max_page_count mmap_size \
    optimize page_count page_size query_only read_uncommitted recursive_triggers secure_delete shrink_memory \
    soft_heap_limit synchronous table_info table_list table_xinfo temp_store threads trusted_schema user_version \
    wal_autocheckpoint wal_checkpoint";

pub(super) fn is_function(name: &str) -> bool {
    !name.contains('.') && FUNCTIONS.iter().any(|list| is_listed(list, name))
}

pub(super) fn is_pragma(name: &str) -> bool {
    is_listed(PRAGMAS, name)
}

fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|entry| entry.strip_suffix('*').map_or(entry == name, |start| name.starts_with(start)))
}
