package txn

import (
	"maps"
	"time"
)

// setback is a table's last failed fold. The table rests after it, so that a damaged page
// or a full disk neither starves the other tables nor keeps a core busy.
type setback struct {
	err  error
	when time.Time
	rest time.Duration
}

// maxRestRounds bounds a rest, which doubles with each failure in a row.
const maxRestRounds = 64

func (p *packer) noteOutcome(id uint32, err error) {
	p.announce(func() {
		if err == nil {
			delete(p.setbacks, id)
			return
		}
		p.setbacks[id] = setback{err, time.Now(), min(max(2*p.setbacks[id].rest, p.round()), maxRestRounds*p.round())}
	})
}

// isResting needs p.mu.
func (p *packer) isResting(id uint32) bool {
	last, failed := p.setbacks[id]
	return failed && time.Since(last.when) < last.rest
}

// obstacle is why a commit to a table, which has waited since a time, would wait in vain.
// An older failure only ends its table's rest, since the cause may be gone. It needs p.mu.
func (p *packer) obstacle(waiting uint32, since time.Time) error {
	now := p.db.published.Load()
	maps.DeleteFunc(p.setbacks, func(id uint32, _ setback) bool { return now.table(id) == nil })
	for id, last := range p.setbacks {
		switch view := now.table(id); {
		case id != waiting && (now.recentBytes <= recentLimit*p.db.options.GenerationBytes || view.RecentBytes() == view.OpenBytes()):
		case last.when.After(since):
			return last.err
		default:
			last.rest = 0
			p.setbacks[id] = last
		}
	}
	return p.db.kv.Err()
}
