-- Purpose: Sent first on every connection, so that replcheck takes no row or page locks,
--   waits for none for long, and is the one to lose a deadlock.
-- Facts: session
-- Runs in: server
SET NOCOUNT ON;
SET LOCK_TIMEOUT 3000;
SET DEADLOCK_PRIORITY LOW;
SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED;
