package kit

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"cairn/catalog"
)

// phase orders the statements of a Plan.
type phase int

const (
	// clearing drops the views and indexes that go, or that are to be made anew.
	clearing phase = iota
	shaping
	linking
	modelling
	granting
	// pruning comes last, when no view needs the data any more.
	pruning
	phases
)

// Plan is what it takes to bring a schema to a kit.
type Plan struct {
	Statements []string
	// Kept names what the schema has beyond the kit, unless that is pruned.
	Kept []string

	// These may lose data.
	remade      []*object
	conversions []conversion
}

type planner struct {
	prune bool
	steps [phases][]string
	Plan
	// renewed has the objects of the schema that are dropped and made again, and
	// retyped those with a column of a new type. No view can stay on either.
	renewed, retyped map[*object]bool
}

// plan compares what a schema has with what a kit wants.
func plan(have, want []*object, prune bool) (Plan, error) {
	p := planner{prune: prune, renewed: map[*object]bool{}, retyped: map[*object]bool{}}
	for _, old := range have {
		if next := old.counterpart(want); next != nil {
			p.judge(old, next)
		}
	}
	for _, old := range slices.Backward(have) {
		switch unwanted := old.counterpart(want) == nil; {
		case unwanted && old.noun == table:
			p.remove(pruning, "", old.title())
		case unwanted:
			p.remove(clearing, "", old.title())
		case p.renewed[old]:
			p.add(clearing, "DROP %s", old.title())
			p.remade = append(p.remade, old)
		}
	}
	for _, next := range want {
		if err := p.bring(next.counterpart(have), next); err != nil {
			return Plan{}, err
		}
	}
	p.Statements = slices.Concat(p.steps[:]...)
	return p.Plan, nil
}

func (p *planner) add(when phase, format string, args ...any) {
	p.steps[when] = append(p.steps[when], fmt.Sprintf(format, args...))
}

// remove drops what the kit lacks, if that was asked for. owner is the table that it is part of, if any.
func (p *planner) remove(when phase, owner, what string) {
	switch {
	case !p.prune && owner != "":
		p.Kept = append(p.Kept, what+" of "+owner)
	case !p.prune:
		p.Kept = append(p.Kept, what)
	case owner != "":
		// The parts go before any table that they refer to.
		p.steps[when] = slices.Insert(p.steps[when], 0, "ALTER "+owner+" DROP "+what)
	default:
		p.add(when, "DROP %s", what)
	}
}

func (p *planner) judge(old, next *object) {
	if old.noun == table {
		p.retyped[old] = slices.ContainsFunc(next.columns, func(c column) bool {
			return old.column(c.name) != nil && old.column(c.name).dataType != c.dataType
		})
		return
	}
	isKey := func(option string) bool { return optionName(option) == "key" }
	extended := len(old.columns) <= len(next.columns) && slices.EqualFunc(old.columns, next.columns[:len(old.columns)],
		func(a, b column) bool { return a.name == b.name && a.dataType == b.dataType })
	p.renewed[old] = !extended || slices.ContainsFunc(old.sources, func(o *object) bool { return p.renewed[o] || p.retyped[o] }) ||
		old.noun == materializedView && (old.query != next.query ||
			*cmp.Or(find(old.options, isKey), new("")) != *cmp.Or(find(next.options, isKey), new("")))
}

// bring makes old, which may be nil, into next.
func (p *planner) bring(old, next *object) (err error) {
	when := modelling
	if next.noun == table {
		when = shaping
	}
	existing := old
	switch {
	case old == nil || p.renewed[old]:
		p.add(when, "CREATE %s", next.declaration())
		existing = &object{constraints: slices.DeleteFunc(slices.Clone(next.constraints), func(k constraint) bool { return k.apart })}
	case next.noun == table:
		err = p.bringColumns(old, next)
	case old.query != next.query:
		p.add(when, "CREATE OR REPLACE %s", next.declaration())
	}
	p.dropConstraints(existing, next)
	if existing == old {
		p.bringOptions(when, old, next)
	}
	p.addConstraints(existing, next)
	p.bringIndexes(max(when, linking), existing, next)
	if p.renewed[old] && !p.prune {
		for _, x := range old.indexes {
			if next.index(x.name) == nil {
				p.bringIndex(when, nil, x)
			}
		}
	}
	if p.renewed[old] {
		p.keepAccess(old, next)
	}
	p.comment(when, next.title(), existing.comment, next.comment)
	for _, c := range next.columns {
		title := "COLUMN " + catalog.QuoteName(next.name) + "." + catalog.QuoteName(c.name)
		p.comment(when, title, cmp.Or(existing.column(c.name), &column{}).comment, c.comment)
	}
	return err
}

func (p *planner) comment(when phase, title, old, next string) {
	if old != next && (next != "" || p.prune) {
		p.add(when, "COMMENT ON %s IS %s", title, catalog.QuoteText(next))
	}
}

func (p *planner) bringColumns(old, next *object) error {
	for _, c := range next.columns {
		was, alter := old.column(c.name), "ALTER "+next.title()+" ALTER "+catalog.QuoteName(c.name)
		if was == nil {
			p.add(shaping, "ALTER %s ADD %s", next.title(), c)
			continue
		}
		if was.generation != c.generation {
			return fmt.Errorf(`field %s of %s is generated in another way than in the kit, which has "%s"; change it with ALTER TABLE first`,
				c.name, next.name, c)
		}
		if was.name != c.name {
			p.add(shaping, "ALTER %s RENAME %s TO %s", next.title(), catalog.QuoteName(was.name), catalog.QuoteName(c.name))
		}
		if was.defaultValue != c.defaultValue && was.defaultValue != "" {
			p.add(shaping, "%s DROP DEFAULT", alter)
		}
		if was.dataType != c.dataType {
			p.add(shaping, "%s TYPE %s", alter, c.dataType)
			p.conversions = append(p.conversions, conversion{old.name, was.name, was.dataType, c.dataType})
		}
		if was.defaultValue != c.defaultValue && c.defaultValue != "" {
			p.add(shaping, "%s SET DEFAULT %s", alter, c.defaultValue)
		}
		// A field that leaves the key takes NULL only afterwards.
		if was.notNull != c.notNull {
			p.add(linking, "%s %s NOT NULL", alter, map[bool]string{true: "SET", false: "DROP"}[c.notNull])
		}
	}
	for _, c := range old.columns {
		if next.column(c.name) == nil {
			p.remove(pruning, old.title(), "COLUMN "+catalog.QuoteName(c.name))
		}
	}
	return nil
}

func (p *planner) bringOptions(when phase, old, next *object) {
	if old.name != next.name {
		p.add(when, "ALTER %s RENAME TO %s", old.title(), catalog.QuoteName(next.name))
	}
	if changed := slices.DeleteFunc(slices.Clone(next.options), func(o string) bool { return slices.Contains(old.options, o) }); len(changed) > 0 {
		p.add(when, "ALTER %s SET %s", next.title(), optionList(changed))
	}
	for _, option := range old.options {
		if name := optionName(option); !slices.ContainsFunc(next.options, func(o string) bool { return optionName(o) == name }) {
			p.add(when, "ALTER %s RESET (%s)", next.title(), name)
		}
	}
}

func (p *planner) dropConstraints(old, next *object) {
	for _, k := range old.constraints {
		switch wanted, name := next.constraint(k), catalog.QuoteName(k.name); {
		case wanted == nil:
			p.remove(clearing, old.title(), "CONSTRAINT "+name)
		case wanted.definition != k.definition:
			p.add(clearing, "ALTER %s DROP CONSTRAINT %s", old.title(), name)
		case wanted.name != k.name:
			p.add(shaping, "ALTER %s RENAME CONSTRAINT %s TO %s", old.title(), name, catalog.QuoteName(wanted.name))
		}
	}
}

func (p *planner) addConstraints(old, next *object) {
	for _, k := range next.constraints {
		if was := old.constraint(k); was == nil || was.definition != k.definition {
			p.add(map[bool]phase{false: shaping, true: linking}[k.apart], "ALTER %s ADD %s", next.title(), k)
		}
	}
}

func (p *planner) bringIndexes(when phase, old, next *object) {
	for _, x := range old.indexes {
		if next.index(x.name) == nil {
			p.remove(clearing, "", "INDEX "+catalog.QuoteName(x.name))
		}
	}
	for _, x := range next.indexes {
		p.bringIndex(when, old.index(x.name), x)
	}
}

var scheduleOption = regexp.MustCompile(` WITH \(refresh=('[^']*'|\w+)`)

// unscheduled is the definition without the schedule, which can change with no build.
func (x index) unscheduled() string { return scheduleOption.ReplaceAllString(x.definition, "") }

func (p *planner) bringIndex(when phase, old *index, next index) {
	title := "INDEX " + catalog.QuoteName(next.name)
	if old != nil && old.unscheduled() != next.unscheduled() {
		p.add(clearing, "DROP %s", title)
		old = nil
	}
	if old == nil {
		p.add(when, "%s", next.definition)
		old = &index{}
	} else if old.refresh != next.refresh {
		p.add(when, "ALTER %s SET (refresh = %s)", title, catalog.QuoteText(next.refresh))
	}
	p.comment(when, title, old.comment, next.comment)
}
