package txn

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"cairn/storage/table"
)

// packer folds layers in the background: generations of recent rows into runs,
// and runs into larger runs. A fold holds a lease on its layers, so that folds
// never meet. Writers only ever add layers on top, or drop a table's whole
// stack, which a fold notices when it commits.
type packer struct {
	db     *DB
	cancel context.CancelFunc
	ctx    context.Context
	done   sync.WaitGroup
	nudges [packerWorkers]chan struct{}

	mu     sync.Mutex
	leases map[uint64]bool
	// vacuums holds the tables whose runs VACUUM has to itself.
	vacuums map[uint32]bool
	quiet   map[uint32]quietSince
	// progress is closed and replaced whenever a fold ends.
	progress chan struct{}
	// pinned has the epoch that each fold is reading.
	pinned map[*table.Fold]*epoch
	// setbacks has the tables whose last background fold failed.
	setbacks map[uint32]setback
}

// quietSince is when a table was first seen at a version.
type quietSince struct {
	version uint64
	since   time.Time
}

const (
	// The first worker only packs recent rows, which long merges must not delay.
	packerWorkers = 3
	// A table being written merges runs of like size. An idle one can afford to
	// rewrite more, so that its scans meet fewer runs.
	busyMergeRatio, idleMergeRatio = 2, 16
	// These are multiples of Options.GenerationBytes.
	recentBudget, recentLimit = 4, 8
	// An idle table with less than this part of a generation keeps it in memory.
	idlePackShare = 64
	// maxLayers caps the layers that a look-up meets, by making commits wait.
	maxLayers = 24
)

func (p *packer) start(db *DB) {
	p.db, p.progress, p.setbacks = db, make(chan struct{}), map[uint32]setback{}
	p.leases, p.vacuums, p.quiet = map[uint64]bool{}, map[uint32]bool{}, map[uint32]quietSince{}
	p.pinned = map[*table.Fold]*epoch{}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	for worker := range p.nudges {
		p.nudges[worker] = make(chan struct{}, 1)
	}
	for worker, nudge := range p.nudges {
		p.done.Go(func() { p.work(nudge, worker > 0) })
	}
}

func (p *packer) stop() {
	p.cancel()
	p.done.Wait()
}

func (p *packer) wake() {
	for _, nudge := range p.nudges {
		select {
		case nudge <- struct{}{}:
		default:
		}
	}
}

// noteWrite starts work that should not wait for the next round.
func (p *packer) noteWrite(id uint32) {
	if view := p.db.published.Load().table(id); view != nil && view.OpenBytes() >= p.db.options.GenerationBytes {
		p.wake()
	}
}

// admit delays a commit to a table while the packer is too far behind.
func (p *packer) admit(ctx context.Context, id uint32) error {
	behind := func() bool {
		now := p.db.published.Load()
		view := now.table(id)
		return now.recentBytes > recentLimit*p.db.options.GenerationBytes || view != nil && view.Layers() > maxLayers
	}
	if !behind() {
		return nil
	}
	for began := time.Now(); behind(); {
		p.mu.Lock()
		progress, failure := p.progress, p.obstacle(id, began)
		p.mu.Unlock()
		if failure != nil {
			return failure
		}
		if !behind() {
			break // it caught up before progress was taken
		}
		p.wake()
		select {
		case <-progress:
		case <-time.After(p.round()):
		case <-p.ctx.Done():
			return p.ctx.Err()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (p *packer) round() time.Duration { return p.db.options.IdleAfter / 4 }

func (p *packer) work(nudges <-chan struct{}, merges bool) {
	rounds := time.NewTicker(p.round())
	defer rounds.Stop()
	for p.ctx.Err() == nil {
		worked, err := p.workOnce(merges)
		if p.ctx.Err() != nil {
			return
		}
		nudge := nudges
		if err != nil {
			p.db.options.Logger.Error("packing failed, and will be tried again", "error", err)
			nudge = nil
		} else if worked {
			p.wake() // a new run may be due for merging
			continue
		}
		select {
		case <-rounds.C:
		case <-nudge:
		case <-p.ctx.Done():
		}
	}
}

func (p *packer) workOnce(merges bool) (worked bool, err error) {
	if p.db.kv.Err() != nil {
		return false, nil
	}
	var id uint32
	var fold *table.Fold
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		if fold != nil {
			p.noteOutcome(id, err)
		}
	}()
	if err := p.db.reclaimer.reclaim(p.db.tables); err != nil || p.db.IsReplica() {
		return false, err
	}
	if err := p.seal(p.dueForSealing()...); err != nil {
		return false, err
	}
	if id, fold = p.choose(merges); fold == nil {
		return false, nil
	}
	return true, p.run(p.ctx, id, fold)
}

// isIdle needs p.mu.
func (p *packer) isIdle(id uint32, view *table.View) bool {
	quiet, known := p.quiet[id]
	if !known || quiet.version != view.Version() {
		p.quiet[id] = quietSince{view.Version(), time.Now()}
		return false
	}
	return time.Since(quiet.since) >= p.db.options.IdleAfter
}

// dueForSealing lists the tables whose newest generation should be packed.
func (p *packer) dueForSealing() (due []uint32) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now, full := p.db.published.Load(), p.db.options.GenerationBytes
	var largest uint32
	var largestBytes, openBytes int64
	for id := range p.quiet {
		if now.table(id) == nil {
			delete(p.quiet, id)
		}
	}
	now.tables.Scan(func(id uint32, view *table.View) bool {
		switch bytes := view.OpenBytes(); {
		case bytes == 0:
		case bytes >= full, (bytes >= full/idlePackShare || view.OpenMasks()) && p.isIdle(id, view):
			due = append(due, id)
		default:
			if openBytes += bytes; bytes > largestBytes {
				largest, largestBytes = id, bytes
			}
		}
		return true
	})
	if openBytes > recentBudget*full {
		due = append(due, largest)
	}
	return due
}

func (p *packer) seal(ids ...uint32) error {
	if len(ids) == 0 {
		return nil
	}
	return p.db.commit(func(g *group) {
		for _, id := range ids {
			if draft := g.draft(id); draft != nil {
				draft.Seal()
			}
		}
	})
}

// choose leases the most pressing fold, if there is one.
func (p *packer) choose(merges bool) (chosen uint32, fold *table.Fold) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now, options := p.db.published.Load(), table.FoldOptions{Leased: p.leases}
	now.tables.Scan(func(id uint32, view *table.View) bool {
		if !p.isResting(id) {
			chosen, fold = id, p.db.tables.PlanPacking(view, options)
		}
		return fold == nil
	})
	if fold == nil && merges {
		now.tables.Scan(func(id uint32, view *table.View) bool {
			if view.Layers() > 1 && !p.vacuums[id] && !p.isResting(id) {
				ratio := int64(busyMergeRatio)
				if p.isIdle(id, view) || view.Layers() > maxLayers/2 {
					ratio = idleMergeRatio
				}
				chosen, fold = id, p.db.tables.PlanMerge(view, ratio, options)
			}
			return fold == nil
		})
	}
	p.lease(fold)
	return chosen, fold
}

// lease needs p.mu.
func (p *packer) lease(fold *table.Fold) {
	if fold == nil {
		return
	}
	for _, layer := range fold.Layers() {
		p.leases[layer] = true
	}
}

// run carries out a leased fold, and ends the lease.
func (p *packer) run(ctx context.Context, id uint32, fold *table.Fold) error {
	defer p.announce(func() {
		for _, layer := range fold.Layers() {
			delete(p.leases, layer)
		}
	})
	for !fold.Done() {
		written, err := p.write(ctx, id, fold)
		if err != nil {
			return err
		}
		err = p.db.commit(func(g *group) {
			g.settle(id)
			if draft := g.draft(id); fold.Apply(draft, written) {
				g.save(id, draft)
			} else {
				g.retired = append(g.retired, written...)
			}
		})
		if err = errors.Join(err, p.db.reclaimer.reclaim(p.db.tables)); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) write(ctx context.Context, id uint32, fold *table.Fold) ([]*table.Segment, error) {
	p.mu.Lock()
	snapshot := p.db.pin()
	p.pinned[fold] = snapshot.epoch
	p.mu.Unlock()
	defer p.announce(func() {
		snapshot.epoch.readers.Add(-1)
		delete(p.pinned, fold)
	})
	if view := snapshot.table(id); view != nil {
		return fold.Write(ctx, view)
	}
	return nil, nil
}

// announce makes a change under p.mu, and wakes whoever waits for one.
func (p *packer) announce(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	close(p.progress)
	p.progress = make(chan struct{})
}
