package exec

import (
	"log/slog"
	"runtime/debug"

	"golang.org/x/sync/errgroup"

	"cairn/sql/pgerr"
)

// guarded returns task with its panics turned into errors. Every goroutine of a
// statement runs inside it, since a panic there would end the process.
func guarded(task func() error) func() error {
	return func() (err error) {
		defer func() {
			switch cause := recover().(type) {
			case nil:
			case *pgerr.Error:
				err = cause
			default:
				slog.Error("panic in a statement's worker", "cause", cause, "stack", string(debug.Stack()))
				err = pgerr.New(pgerr.InternalError, "internal error: %v", cause)
			}
		}()
		return task()
	}
}

// inParallel runs task once for each of workers, all at the same time. It waits
// for every one of them, and returns one of their errors.
func inParallel[W any](workers []W, task func(W) error) error {
	var others errgroup.Group
	for _, worker := range workers[1:] {
		others.Go(guarded(func() error { return task(worker) }))
	}
	own := guarded(func() error { return task(workers[0]) })()
	if err := others.Wait(); own == nil {
		return err
	}
	return own
}
