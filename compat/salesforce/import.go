package salesforce

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"cairn/catalog"
	"cairn/sql/pgerr"
)

// Options says how a project is imported.
type Options struct {
	// Schema is where the big objects are. It is created if it is absent.
	Schema string
	// Prune drops what the project lacks. DryRun only plans.
	Prune, DryRun bool
}

// Report is what an import did, or under DryRun would do.
type Report struct {
	// Objects and PermissionSets count the definitions that were read.
	Objects, PermissionSets int
	Steps                   []Step
	// Kept names what the database has beyond the project, unless that is pruned.
	Kept []string
	// Warnings each start with the file that they are about.
	Warnings []string
}

// Step is one statement of an import.
type Step struct {
	// Subject is what it changes, such as "big object Ride__b".
	Subject string
	// Summary says how, and is empty for a step that only completes the one before it.
	Summary string
	SQL     string
	// file has the definition that calls for the step, if one does.
	file string
	// ifUnused marks a DROP that is left out if something outside the project needs its subject.
	ifUnused bool
}

// Import brings a database to a project, in one transaction.
func Import(ctx context.Context, conn *pgx.Conn, project *Project, options Options) (Report, error) {
	tx, err := conn.Begin(ctx)
	if err != nil {
		return Report{}, err
	}
	defer func() { _ = tx.Rollback(context.WithoutCancel(ctx)) }() // a connection that fails has rolled back too
	p, err := makePlan(ctx, tx, project, options)
	if err != nil {
		return Report{}, err
	}
	report := Report{len(project.objects), len(project.permissionSets), p.steps, p.kept, slices.Concat(project.warnings, p.warnings)}
	if options.DryRun {
		return report, nil
	}
	report.Steps = nil
	for _, step := range p.steps {
		switch err := step.run(ctx, tx); {
		case err == nil:
			report.Steps = append(report.Steps, step)
		case step.ifUnused && isInUse(err):
			report.Warnings = append(report.Warnings, step.Subject+": it is in use outside this schema's big objects, and so stays")
		default:
			return Report{}, step.failure(err)
		}
	}
	return report, tx.Commit(ctx)
}

// prepareSQL makes imports take turns, so that each plans from what the last one left, and
// fixes how the values of a field that changes its type are written and read.
const prepareSQL = `SELECT pg_advisory_xact_lock(hashtext('cairn import'));
	SET LOCAL timezone = 'UTC'; SET LOCAL datestyle = ISO; SET LOCAL search_path = %s, ` + catalog.PublicSchema

func makePlan(ctx context.Context, tx pgx.Tx, project *Project, options Options) (*planner, error) {
	if _, err := tx.Exec(ctx, fmt.Sprintf(prepareSQL, quoted(options.Schema))); err != nil {
		return nil, err
	}
	target, err := readDatabase(ctx, tx, options.Schema)
	if err != nil {
		return nil, fmt.Errorf("could not read the catalog of a Cairn server: %w", err)
	}
	p := plan(target, project, options.Prune)
	for _, loss := range p.losses {
		var found bool
		if err := tx.QueryRow(ctx, loss.SQL).Scan(&found); err != nil {
			return nil, loss.failure(err)
		}
		if found {
			p.fault(loss.file, "to %s would round stored values; give --prune to allow that", loss.Summary)
		}
	}
	return p, p.err()
}

func (s Step) run(ctx context.Context, tx pgx.Tx) error {
	exec := func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, s.SQL)
		return err
	}
	if s.ifUnused {
		return pgx.BeginFunc(ctx, tx, exec)
	}
	return exec(tx)
}

func isInUse(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == string(pgerr.DependentObjectsStillExist)
}

func (s Step) failure(err error) error {
	place, action := s.Subject, s.Summary
	if s.file != "" {
		place = s.file + ": " + place
	}
	if action == "" {
		action = "run " + s.SQL
	}
	return fmt.Errorf("nothing was imported:\n%s: could not %s\n%w", place, action, err)
}
