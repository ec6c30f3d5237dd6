-- Purpose: User transactions that first wrote more than ten seconds ago, oldest first, and who holds them.
--   What they are running is not read.
-- Facts: open_transactions
-- Runs in: server
-- Needs: VIEW SERVER STATE
-- Cap: 500

-- A distributed transaction (type 4) can outlive its session.
SELECT TOP (@cap)
       dt.database_id,
       dt.database_transaction_begin_time AS first_write,
       dt.database_transaction_log_bytes_used AS log_bytes,
       CASE WHEN t.transaction_state = 7 THEN 1 ELSE 0 END AS rolling_back,
       st.session_id AS session,
       s.login_name AS login,
       s.host_name AS host,
       s.program_name AS program,
       CASE WHEN s.status = N'sleeping' THEN s.last_request_end_time END AS idle_since
FROM sys.dm_tran_database_transactions AS dt
LEFT JOIN sys.dm_tran_active_transactions AS t ON t.transaction_id = dt.transaction_id
LEFT JOIN sys.dm_tran_session_transactions AS st ON st.transaction_id = dt.transaction_id
LEFT JOIN sys.dm_exec_sessions AS s ON s.session_id = st.session_id
WHERE dt.database_id > 4
  AND dt.database_transaction_begin_time < DATEADD(second, -10, GETDATE())
  AND ISNULL(dt.database_transaction_type, 1) = 1
  AND ISNULL(dt.database_transaction_log_record_count, 1) > 0
  AND ISNULL(s.is_user_process, 1) = 1
  AND ISNULL(t.transaction_type, 1) <> 3
  AND (st.session_id IS NOT NULL OR t.transaction_type = 4)
ORDER BY dt.database_transaction_begin_time, st.session_id;
