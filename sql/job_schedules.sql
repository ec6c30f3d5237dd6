-- Purpose: When each job starts by itself.
-- Facts: job_schedules
-- Runs in: msdb
-- Needs: SELECT ON dbo.sysjobschedules, SELECT ON dbo.sysschedules
-- Cap: 50000
SELECT TOP (@cap)
       j.job_id,
       s.enabled,
       s.freq_type AS type,
       s.freq_interval AS interval,
       s.freq_subday_type AS subday_type,
       s.freq_subday_interval AS subday_interval,
       s.freq_relative_interval AS relative_interval,
       s.freq_recurrence_factor AS recurrence_factor,
       s.active_start_date AS start_date,
       s.active_end_date AS end_date,
       s.active_start_time AS start_time,
       s.active_end_time AS end_time
FROM dbo.sysjobschedules AS j
JOIN dbo.sysschedules AS s ON s.schedule_id = j.schedule_id
ORDER BY j.job_id, s.schedule_id;
