-- Purpose: Whether the Log Reader may pass changes that asynchronous replicas have not hardened.
--   No view shows trace flags. This command only reports, and any login may run it.
--   No row means that the flag is off.
-- Facts: trace_flags
-- Runs in: server
DBCC TRACESTATUS (1448, -1) WITH NO_INFOMSGS;
