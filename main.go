// Replcheck lints SQL Server replication health, on live servers and in schema repos.
//
// SQL Server's self-signed certificate can have a negative serial number, which Go
// otherwise refuses even under -C.
//
//go:debug x509negativeserial=1
package main

import (
	"os"

	"replcheck/internal/cli"
)

func main() { os.Exit(cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
