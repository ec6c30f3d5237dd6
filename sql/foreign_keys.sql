-- Purpose: The foreign keys, one row for each column of each.
-- Facts: constraints
-- Runs in: database
-- Needs: VIEW DEFINITION
-- Cap: 200000
SELECT TOP (@cap)
       k.parent_object_id AS object_id,
       k.name,
       s.name AS references_schema,
       t.name AS references_name,
       NULLIF(k.delete_referential_action_desc, N'NO_ACTION') AS on_delete,
       NULLIF(k.update_referential_action_desc, N'NO_ACTION') AS on_update,
       k.is_not_for_replication AS not_for_replication,
       k.is_disabled AS disabled,
       c.name AS column_name,
       r.name AS referenced_column
FROM sys.foreign_keys AS k
LEFT JOIN sys.tables AS t ON t.object_id = k.referenced_object_id
LEFT JOIN sys.schemas AS s ON s.schema_id = t.schema_id
LEFT JOIN sys.foreign_key_columns AS kc ON kc.constraint_object_id = k.object_id
LEFT JOIN sys.columns AS c ON c.object_id = kc.parent_object_id AND c.column_id = kc.parent_column_id
LEFT JOIN sys.columns AS r ON r.object_id = kc.referenced_object_id AND r.column_id = kc.referenced_column_id
ORDER BY k.object_id, kc.constraint_column_id
OPTION (MAXDOP 1);
