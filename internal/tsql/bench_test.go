package tsql

import (
	"strings"
	"testing"
)

const benchProcedure = `CREATE OR ALTER PROCEDURE dbo.ClaimWork @Owner nvarchar(128), @Limit int = 100
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Claimed TABLE (Id bigint NOT NULL PRIMARY KEY);
    BEGIN TRY
        -- Oldest first, skipping rows that another worker holds.
        WITH Due AS (
            SELECT TOP (@Limit) w.Id, w.Owner, w.Attempts
            FROM dbo.Work AS w WITH (UPDLOCK, READPAST)
            INNER JOIN dbo.Tenant AS t ON t.Id = w.TenantId
            WHERE w.Owner IS NULL AND w.DueAt <= SYSUTCDATETIME() AND t.State IN (1, 2)
            ORDER BY w.DueAt
        )
        UPDATE Due SET Owner = @Owner, Attempts += 1 OUTPUT inserted.Id INTO @Claimed (Id);
        IF @@ROWCOUNT = 0 EXEC dbo.WriteLog @Text = N'Nothing to do', @Level = 1;
    END TRY
    BEGIN CATCH
        THROW;
    END CATCH
END
GO
`

var benchScripts = []struct{ name, text string }{
	{"procedures", strings.Repeat(benchProcedure, 500)},
	{"data", strings.Repeat("INSERT [dbo].[City] ([Id], [Name], [Area], [Shape]) VALUES (1042, N'L''Aquila', 473.91, 0xE6100000)\n", 5000)},
	{"chain", "SELECT 1 WHERE a = 0" + strings.Repeat(" OR a = 1", 10_000)},
	{"batch", "SET ANSI_NULLS ON"},
}

func BenchmarkParse(b *testing.B) {
	for _, script := range benchScripts {
		b.Run(script.name, func(b *testing.B) {
			b.SetBytes(int64(len(script.text)))
			b.ReportAllocs()
			for b.Loop() {
				if len(Parse(script.text).Unparsed) > 0 {
					b.Fatal("the script did not parse")
				}
			}
		})
	}
}

func BenchmarkWalk(b *testing.B) {
	script := Parse(benchScripts[0].text)
	b.SetBytes(int64(len(script.Source)))
	for b.Loop() {
		Walk(script, func(Node) bool { return true })
	}
}
