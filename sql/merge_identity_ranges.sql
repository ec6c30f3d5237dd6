-- Purpose: A merge publisher's own identity ranges, and how much of each pool it has handed out.
-- Facts: merge_identity_ranges
-- Runs in: database
-- Needs: SELECT ON dbo.MSmerge_identity_range, SELECT ON dbo.sysmergepublications
-- Cap: 100000

-- Subscribers' rows are left out: they say what was allotted, not what has been used since.
SELECT TOP (@cap)
       r.artid AS article_id,
       r.is_pub_range AS is_pool,
       CAST(r.range_begin AS varchar(40)) AS range_begin,
       CAST(r.range_end AS varchar(40)) AS range_end,
       CAST(r.next_range_begin AS varchar(40)) AS next_range_begin,
       CAST(r.next_range_end AS varchar(40)) AS next_range_end,
       CAST(r.max_used AS varchar(40)) AS max_used
FROM dbo.MSmerge_identity_range AS r
WHERE EXISTS (SELECT 1 FROM dbo.sysmergepublications AS p WHERE p.pubid = r.subid)
ORDER BY r.artid;
