package tier

import (
	"context"

	"cairn/storage/table"
)

const (
	// maxRequests may be under way, of which maxPrefetches are for bytes that no one needs yet.
	maxRequests, maxPrefetches = 32, 16
	// Reading ahead goes at most maxAheadBytes far, and a cacheShareAhead of the cache, since
	// what it brings must stay until it is read. It takes about requestsAhead requests at once.
	maxAheadBytes   = 16 << 20
	cacheShareAhead = 8
	requestsAhead   = 4
)

// flight is a request for consecutive chunks. It serves their readers until they are in the cache.
type flight struct {
	first   int64
	landed  chan struct{}
	content []byte
	err     error
}

// Read implements table.Remote.
func (r *Remote) Read(ctx context.Context, extent table.Extent) ([]byte, error) {
	r.cache.load()
	content := make([]byte, extent.Need.End-extent.Need.Start)
	for rest := content; len(rest) > 0; {
		offset := extent.Need.End - int64(len(rest))
		id, within := chunk{extent.Name, offset / chunkBytes}, offset%chunkBytes
		part := rest[:min(int64(len(rest)), chunkBytes-within)]
		if !r.cache.read(id, within, part) {
			f := r.flightOf(id, extent)
			if f == nil {
				continue
			}
			select {
			case <-f.landed:
			case <-ctx.Done():
				return nil, context.Cause(ctx)
			}
			if f.err != nil {
				return nil, r.explain(f.err)
			}
			copy(part, f.content[offset-f.first*chunkBytes:])
		}
		rest = rest[len(part):]
	}
	if extent.Ahead != 0 {
		r.prefetch(extent)
	}
	return content, nil
}

// flightOf returns the request that brings a chunk, which it starts if need be, or nil if
// the chunk has just reached the cache.
func (r *Remote) flightOf(id chunk, extent table.Extent) *flight {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.isMissing(id) {
		r.launchNear(extent, false)
	}
	return r.flights[id]
}

// Expect implements table.Remote.
func (r *Remote) Expect(extent table.Extent) {
	r.cache.load()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.mayPrefetch() {
		r.launchNear(extent, true)
	}
}

// mayPrefetch needs r.mu.
func (r *Remote) mayPrefetch() bool { return r.prefetches < maxPrefetches && r.Available() }

func (r *Remote) launchNear(extent table.Extent, isPrefetch bool) {
	r.launch(extent, extent.Near.Start/chunkBytes, (extent.Near.End-1)/chunkBytes+1, isPrefetch)
}

// isMissing needs r.mu.
func (r *Remote) isMissing(id chunk) bool { return r.flights[id] == nil && !r.cache.touch(id) }

// prefetch asks for whole strides of chunks, or each page would add a request for a little more.
func (r *Remote) prefetch(extent table.Extent) {
	reach := min(max(extent.Ahead, -extent.Ahead), maxAheadBytes, r.cache.room()/cacheShareAhead)
	stride := int64(1)
	for 2*stride*chunkBytes*requestsAhead <= reach {
		stride *= 2
	}
	step, from := stride, extent.Near.End
	if extent.Ahead < 0 {
		step, from = -stride, extent.Near.Start
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	first := from / chunkBytes / stride * stride
	for left := reach; left > 0 && first >= 0 && r.mayPrefetch(); left -= stride * chunkBytes {
		r.launch(extent, first, min(first+stride, (extent.Size-1)/chunkBytes+1), true)
		first += step
	}
}

// launch starts one request for the missing chunks from first up to end, if there are
// any, and for those between them. It needs r.mu.
func (r *Remote) launch(extent table.Extent, first, end int64, isPrefetch bool) {
	var missing []chunk
	for number := first; number < end; number++ {
		if id := (chunk{extent.Name, number}); r.isMissing(id) {
			missing = append(missing, id)
		}
	}
	if missing == nil {
		return
	}
	f := &flight{first: missing[0].number, landed: make(chan struct{})}
	for _, id := range missing {
		r.flights[id] = f
	}
	if isPrefetch {
		r.prefetches++
	}
	r.running.Go(func() {
		r.fly(f, missing, extent.Size)
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, id := range missing {
			delete(r.flights, id)
		}
		if isPrefetch {
			r.prefetches--
		}
	})
}

func (r *Remote) fly(f *flight, missing []chunk, size int64) {
	before := r.failure.Load()
	r.slots <- struct{}{}
	defer func() { <-r.slots }()
	// Those who queue for a store that is down would otherwise wait out one timeout after another.
	if failure := r.failure.Load(); failure != nil && failure != before {
		f.err = *failure
	} else {
		start, end := f.first*chunkBytes, min((missing[len(missing)-1].number+1)*chunkBytes, size)
		f.content, f.err = r.get(r.life, missing[0].name, start, end-start)
	}
	close(f.landed)
	for i := 0; i < len(missing) && f.err == nil; i++ {
		rest := f.content[(missing[i].number-f.first)*chunkBytes:]
		r.cache.write(missing[i], rest[:min(len(rest), chunkBytes)])
	}
}
