package engine

import "replcheck/internal/standin/sqltype"

// afterWrite does what SQL Server would have done along with the change.
func (t *table) afterWrite(r *row) {
	t.unsaved[r.id] = r.values
	db, server := t.db, t.db.server
	switch t.Name {
	case "databases":
		server.attach(r)
		if r.get("replica_id") != nil {
			r.fill("group_database_id", server.estate.newGUID)
		}
	case "sysarticles":
		db.updateTable(r.get("objid"), cells{"is_replicated": true, "is_published": true})
	case "sysmergearticles":
		db.updateTable(r.get("objid"), cells{"is_merge_published": true})
	case "sysmergesubscriptions":
		r.fill("subid", server.estate.newGUID)
	case "MSmerge_conflicts_info":
		r.fill("MSrepl_create_time", func() value { return sqltype.FromTime(server.now(), sqltype.DateTime) })
		r.fill("pubid", func() value { return db.own("dbo.sysmergepublications").first("status", 1).get("pubid") })
	case "cdc_jobs":
		const logReaderCategory = 13
		if job := db.own("dbo.sysjobs").first("job_id", r.get("job_id")); job != nil && r.text("job_type") == "capture" && job.number("category_id") == 0 {
			job.set(cells{"category_id": logReaderCategory})
		}
	case "dm_tran_database_transactions":
		if r.number("database_transaction_log_bytes_used") > 0 {
			r.fill("database_transaction_begin_time", func() value {
				return db.own("sys.dm_tran_active_transactions").first("transaction_id", r.get("transaction_id")).get("transaction_begin_time")
			})
		}
	case "triggers":
		if parent := db.own("sys.objects").first("object_id", r.get("parent_id")); parent != nil && db.own("sys.objects").first("object_id", r.get("object_id")) == nil {
			db.own("sys.objects").insert(cells{
				"object_id": r.get("object_id"), "name": r.get("name"), "type": "TR", "is_ms_shipped": r.get("is_ms_shipped"),
				"schema_id": parent.get("schema_id"), "parent_object_id": r.get("parent_id"),
			})
		}
	}
}

// fill gives a column a value if it is NULL.
func (r *row) fill(column string, with func() value) {
	if r.get(column) == nil {
		r.assign(cells{column: with()})
	}
}
