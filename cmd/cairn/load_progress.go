package main

import (
	"cmp"
	"time"

	"github.com/schollz/progressbar/v3"

	"cairn/compat/salesforce/dataloader"
)

// progressRows is how many rows lie between the lines that a log gets instead of a bar.
const progressRows = 500_000

// loadProgress shows how much of a file has been read.
type loadProgress struct {
	screen screen
	bar    *progressbar.ProgressBar
	rows   int64
}

func (p *loadProgress) show(now dataloader.Progress) {
	if !p.screen.terminal {
		if now.Rows/progressRows > p.rows/progressRows {
			p.screen.say("%s so far", countRows(now.Rows/progressRows*progressRows))
		}
		p.rows = now.Rows
		return
	}
	if p.bar == nil {
		// The bar stops short of its end while the server sorts and commits.
		const unknown = -2
		p.bar = progressbar.NewOptions64(cmp.Or(now.Size, unknown)+1,
			progressbar.OptionSetWriter(p.screen.out),
			progressbar.OptionShowBytes(true),
			progressbar.OptionSetPredictTime(false),
			progressbar.OptionClearOnFinish(),
			progressbar.OptionThrottle(100*time.Millisecond))
	}
	p.bar.Describe(countRows(now.Rows))
	_ = p.bar.Set64(now.Bytes) // a load does not depend on its bar
}

func (p *loadProgress) end() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}
