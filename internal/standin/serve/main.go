//go:build standin

// Command serve runs the stand-in with the given scenario files until it is
// interrupted. The build tag keeps "go install ./..." from installing it.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"replcheck/internal/standin"
)

func main() {
	if err := serve(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "standin:", err)
		os.Exit(1)
	}
}

func serve(scenarios []string) error {
	estate, err := standin.New(standin.Options{})
	if err != nil {
		return err
	}
	defer estate.Close()
	for _, path := range scenarios {
		if err := estate.ApplyFile(path); err != nil {
			return err
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	for _, server := range estate.Servers() {
		fmt.Println(server.Name(), server.Address())
	}
	fmt.Println("ready")
	<-ctx.Done()
	return nil
}
