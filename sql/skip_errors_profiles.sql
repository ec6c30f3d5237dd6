-- Purpose: The agent profiles that set -SkipErrors.
-- Facts: skip_errors_profiles
-- Runs in: msdb
-- Needs: SELECT ON dbo.MSagent_profiles, SELECT ON dbo.MSagent_parameters
SELECT v.profile_id,
       p.profile_name,
       v.value
FROM dbo.MSagent_parameters AS v
LEFT JOIN dbo.MSagent_profiles AS p ON p.profile_id = v.profile_id
WHERE LOWER(v.parameter_name) IN (N'-skiperrors', N'skiperrors')
ORDER BY v.profile_id;
