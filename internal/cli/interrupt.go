package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// interruptible turns Ctrl-C into the end of a context, for work that must tidy up:
// queries are cancelled on the server, not left running. A second Ctrl-C ends the program at once.
func interruptible() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// uninterrupted lets a file's replacement finish, so that Ctrl-C leaves no temporary file.
func uninterrupted(write func() error) error {
	_, stop := interruptible()
	defer stop()
	return write()
}
