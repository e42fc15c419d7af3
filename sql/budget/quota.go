package budget

const (
	// freeQuotaBytes is what a quota has without asking.
	freeQuotaBytes = 256 << 10
	// A quota can grow to smallQuotaBytes while there is any room, since spilling in
	// smaller pieces costs more memory than it saves.
	smallQuotaBytes = 1 << 20
)

// Quota is the memory of a structure that can spill. The zero value is empty.
type Quota struct {
	// granted is on tab, unless that has been released since.
	granted  int
	tab      *Tab
	releases uint64
}

// Fits reports whether the structure may hold so many bytes. If not, it should spill,
// and can then fill what it has again. It never waits.
func (q *Quota) Fits(t *Tab, bytes int) bool { return bytes <= q.Bytes() || q.grow(t, bytes) }

// Claim returns how many of so many bytes the structure may hold.
func (q *Quota) Claim(t *Tab, bytes int) int {
	for !q.Fits(t, bytes) {
		bytes /= 2
	}
	return bytes
}

// Need is Fits for a structure that has no way left to spill, and so comes before those that have.
func (q *Quota) Need(t *Tab, bytes int, what string) error {
	if bytes <= q.Bytes() {
		return nil
	}
	p := t.lock()
	if p == nil {
		return nil
	}
	defer p.mu.Unlock()
	q.attach(t)
	more := bytes - q.Bytes()
	if err := p.takeNow(request{tab: t, bytes: more, ceiling: p.capacity}, what); err != nil {
		return err
	}
	q.granted += more
	return nil
}

func (q *Quota) attach(t *Tab) {
	if q.tab != t || q.releases != t.releases {
		*q = Quota{tab: t, releases: t.releases}
	}
}

// Bytes is how much is known to fit.
func (q *Quota) Bytes() int { return freeQuotaBytes + q.granted }

func (q *Quota) grow(t *Tab, bytes int) bool {
	bytes += bytes / 4
	p := t.lock()
	if p == nil {
		q.granted = bytes
		return true
	}
	defer p.mu.Unlock()
	q.attach(t)
	more, ceiling := bytes-q.Bytes(), p.capacity
	if bytes > smallQuotaBytes {
		// The session needs the rest of its half for what cannot spill.
		if ceiling = p.capacity / 2; t.account.held+more > p.capacity/4 {
			return false
		}
	}
	if !p.hasRoom(more, ceiling) {
		return false
	}
	p.add(t, more)
	q.granted += more
	return true
}

// Release empties the quota.
func (q *Quota) Release() {
	if p := q.tab.lock(); p != nil {
		defer p.mu.Unlock()
		if q.releases == q.tab.releases {
			p.add(q.tab, -q.granted)
			p.serve()
		}
	}
	*q = Quota{}
}
