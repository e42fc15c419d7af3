//go:build cluster

package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"
)

const (
	bank = `CREATE TABLE account (id int PRIMARY KEY, balance bigint, deposits bigint);
		INSERT INTO account SELECT g, 0, 0 FROM generate_series(0, 99) g;
		CREATE TABLE deposit__b (id uuid PRIMARY KEY, account int, amount int, at timestamptz);
		CREATE INDEX ON deposit__b (account)`
	// deposit records some deposits, and adds them to an account.
	deposit = `BEGIN; SET LOCAL cairn.mixed_transactions = on;
		INSERT INTO deposit__b SELECT gen_random_uuid(), %[1]d, %[2]d, now() FROM generate_series(1, %[3]d);
		UPDATE account SET balance = balance + %[2]d * %[3]d, deposits = deposits + %[3]d WHERE id = %[1]d; COMMIT`
	// audit gives two checks that only whole transactions pass, and the number of deposits.
	audit = `SELECT (SELECT (coalesce(sum(amount), 0)::bigint, count(*)) FROM deposit__b) = (sum(balance)::bigint, sum(deposits)::bigint),
		(SELECT count(*) FROM deposit__b WHERE account = 7) = sum(deposits) FILTER (WHERE id = 7), sum(deposits) FROM account`
	age = "SELECT extract(epoch FROM clock_timestamp() - pg_last_xact_replay_timestamp())"

	// loadInterval leaves a busy machine time to upload and to follow.
	loadInterval, loadDuration = 3 * time.Second, 15 * time.Second
)

// catchUp returns once a replica has all that its writer has committed by now.
func (s *server) catchUp() {
	s.t.Helper()
	reached := "SELECT pg_last_xact_replay_timestamp() > '" + time.Now().Format(time.RFC3339Nano) + "'"
	eventually(s.t, func() error { return s.answers(reached, "t") })
}

func replicasUnderLoad(t *testing.T) {
	place := location("replicas")
	writer := startWriter(t, newDir(t), place, "--checkpoint-interval", loadInterval.String())
	writer.query(bank)
	writer.awaitCheckpoint()
	replicas := []*server{startReplica(t, place), startReplica(t, place)}
	kept := replicas[0].connect()
	first, err := ask(kept, "BEGIN ISOLATION LEVEL REPEATABLE READ; "+audit)
	must(t, err)

	loading, stop := context.WithTimeout(t.Context(), loadDuration)
	defer stop()
	var work errgroup.Group
	for _, size := range []int{1, 20, 30_000} { // the largest is written as pages
		conn := writer.connect()
		work.Go(func() error { return keepDepositing(loading, conn, size) })
	}
	for _, replica := range replicas {
		work.Go(func() error { return replica.keepAuditing(loading) })
	}
	if err := work.Wait(); err != nil {
		t.Error(err)
	}
	if last, err := ask(kept, audit+"; "+audit); err != nil || last != first {
		t.Errorf("a kept snapshot went from %q to %q: %v", first, last, err)
	}
	if _, err := ask(replicas[1].conn, "DELETE FROM account"); err == nil || !strings.Contains(err.Error(), "25006") {
		t.Errorf("a write on a replica gave %v", err)
	}
	if err := command(t, "serve", "--data", newDir(t), "--listen", "127.0.0.1:0", "--object-store", place); err == nil || !strings.Contains(err.Error(), "another writer") {
		t.Errorf("a second writer gave %v", err)
	}
	rebuild(t, writer, place, replicas)
}

// rebuild loses the writer's machine, and goes on from the bucket alone.
func rebuild(t *testing.T, lost *server, place string, replicas []*server) {
	want, dir := lost.query(audit), newDir(t)
	lost.awaitCheckpoint()
	lost.kill()
	must(t, command(t, "restore", place, "--data", dir, "--take-over"))
	must(t, command(t, "check", "--data", dir))
	writer := startWriter(t, dir, place)
	must(t, writer.answers(audit, want))
	writer.query(fmt.Sprintf(deposit, 7, 1, 1000))
	for _, replica := range replicas {
		replica.catchUp()
		must(t, replica.answers(audit, writer.query(audit)))
		if replica.metric("replica_lag_seconds") <= 0 {
			t.Error("the metric shows no lag")
		}
	}
}

func keepDepositing(ctx context.Context, conn *pgconn.PgConn, size int) error {
	for ctx.Err() == nil {
		if _, err := ask(conn, fmt.Sprintf(deposit, rand.IntN(100), rand.IntN(1000), size)); err != nil {
			return err
		}
		time.Sleep(time.Duration(size) * 50 * time.Microsecond)
	}
	return nil
}

// keepAuditing requires whole transactions, that none goes back, and that a replica lags by
// less than twice the interval.
func (s *server) keepAuditing(ctx context.Context) error {
	var seen, states int
	var worst float64
	for ; ctx.Err() == nil; time.Sleep(interval / 20) {
		found, err := ask(s.conn, audit)
		lag, lagErr := ask(s.conn, age)
		if err := errors.Join(err, lagErr); err != nil {
			return err
		}
		deposits, err := strconv.Atoi(strings.TrimPrefix(found, "t t "))
		if err != nil || deposits < seen {
			return fmt.Errorf("after %d deposits, an audit found %q", seen, found)
		}
		if deposits > seen {
			seen, states = deposits, states+1
		}
		seconds, err := strconv.ParseFloat(lag, 64)
		if worst = max(worst, seconds); err != nil {
			return err
		}
	}
	s.t.Logf("saw %d states and %d deposits, at most %.2f s late", states, seen, worst)
	if states < 2 || worst >= 2*loadInterval.Seconds() {
		return fmt.Errorf("a replica fell behind by twice the interval of %s", loadInterval)
	}
	return nil
}
