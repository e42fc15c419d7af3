package main

import (
	"context"
	"errors"
	"time"

	"cairn/cmd/internal/monitor"
	"cairn/exec/session"
	"cairn/storage/bucket"
	"cairn/storage/tier"
)

// openReplica opens a data folder that follows the checkpoints of a writer.
func (c bucketConfig) openReplica(ctx context.Context, dir string, options session.Options) (f openedFolder, err error) {
	if c.location != "" {
		return f, errors.New("cannot use --replica-of with --object-store: a server follows a writer or is one")
	}
	place, err := bucket.Open(ctx, c.replicaOf)
	if err != nil {
		return f, err
	}
	f.remote = tier.NewRemote(place, dir, int64(c.cache))
	f.follower = tier.NewFollower(f.remote, options.Logger)
	options.Storage.Remote, options.Storage.Follow = f.remote, f.follower.Attach
	if f.engine, err = session.Open(dir, options); err != nil {
		f.follower.Close()
		f.remote.Close()
		return f, err
	}
	f.follower.Start()
	return f, nil
}

func (f openedFolder) addReplicaMetrics(m *monitor.Monitor) {
	if f.follower != nil {
		m.Gauge("replica_lag_seconds", "The age of the checkpoint that is served.", func() float64 { return time.Since(f.engine.DB().Followed()).Seconds() })
	}
}
