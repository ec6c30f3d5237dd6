-- Purpose: How many objects and schemas a DENY hides from this login. No DENY applies to dbo.
-- Facts: tables
-- Runs in: database
-- Needs: VIEW DEFINITION
SELECT COUNT(*) AS denials
FROM sys.database_permissions AS p
JOIN sys.database_principals AS grantee ON grantee.principal_id = p.grantee_principal_id
WHERE p.state = 'D'
  AND p.permission_name IN (N'VIEW DEFINITION', N'CONTROL')
  AND p.class IN (1, 3)
  AND p.major_id > 0
  AND USER_NAME() <> N'dbo'
  AND (grantee.name = USER_NAME() OR IS_MEMBER(grantee.name) = 1);
