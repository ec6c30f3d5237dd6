package cli

import (
	"strings"
	"testing"
)

func TestArgumentsAsDBAsTypeThem(t *testing.T) {
	a := &app{}
	for typed, want := range map[string]string{
		`-Sdb1,1433 -Usa -Pa=b -C`:         `--server=db1,1433 --user-name=sa --password=a=b --trust-server-certificate=true --`,
		`-S db1\A --server=db2 -dSales`:    `--server=db1\A --server=db2 --database=Sales --`,
		`-P -secret -t 5`:                  `--password=-secret --query-timeout=5 --`,
		`-N -Ns -N strict -N a.json`:       `--encrypt=mandatory --encrypt=s --encrypt=strict --encrypt=mandatory -- a.json`,
		`a.json --format json b.json -o -`: `--format=json --output=- -- a.json b.json`,
		`-only x -- -S --help`:             `--only=x -- -S --help`,

		`-S`:                `-S needs a value`,
		`-S -U sa`:          `-S needs a value`,
		`--fromat json`:     `scan has no flag --fromat; did you mean --format?`,
		`--pasword=hunter2`: `scan has no flag --pasword; did you mean --password?`,
		`-phunter2`:         `scan has no flag -p; did you mean -P?`,
		`-Zhunter2`:         `scan has no flag -Z; see replcheck scan --help`,
		`--verbose=hunter2`: `--verbose takes no value`,
	} {
		args, err := normalize(a.scanCommand(), strings.Fields(typed))
		got := strings.Join(args, " ")
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s:\n got %s\nwant %s", typed, got, want)
		}
	}
}
