package pgcatalog

import "strings"

// emptyRelations list things that Cairn has none of.
func emptyRelations() relations {
	const system = `
		pg_amop pg_amproc pg_conversion pg_event_trigger pg_inherits
		pg_largeobject pg_largeobject_metadata pg_parameter_acl pg_partitioned_table pg_policies pg_policy pg_prepared_xacts
		pg_publication pg_publication_namespace pg_publication_rel pg_publication_tables pg_range pg_replication_origin
		pg_replication_origin_status pg_replication_slots pg_rules pg_seclabel pg_seclabels pg_shseclabel
		pg_stat_progress_basebackup pg_stat_replication pg_stat_replication_slots pg_stat_subscription
		pg_stat_subscription_stats pg_stat_user_functions pg_stat_wal_receiver pg_statistic pg_statistic_ext
		pg_statistic_ext_data pg_stats pg_stats_ext pg_subscription pg_subscription_rel pg_transform pg_trigger pg_ts_config
		pg_ts_config_map pg_ts_dict pg_ts_parser pg_ts_template`
	const standard = `
		check_constraint_routine_usage foreign_data_wrapper_options routine_column_usage
		routine_routine_usage routine_sequence_usage routine_table_usage transforms triggered_update_columns triggers
		view_routine_usage`
	all := relations{}
	for name := range strings.FieldsSeq(system) {
		all[name] = view[struct{}]{}
	}
	for name := range strings.FieldsSeq(standard) {
		all["information_schema."+name] = view[struct{}]{}
	}
	return all
}
