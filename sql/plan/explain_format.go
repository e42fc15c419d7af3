package plan

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// decimal is a number that is already formatted.
type decimal string

func milliseconds(d time.Duration) decimal {
	return decimal(fmt.Sprintf("%.3f", float64(d)/float64(time.Millisecond)))
}

// figures is what is estimated and measured for one loop of a step.
type figures struct {
	startupCost, totalCost, planRows decimal
	width                            int
	startupTime, totalTime           decimal
	rows, loops                      int64
}

func (x *explainer) figures(s *step) figures {
	estimate, stats := x.estimator.Estimate(s.node), x.stats(s.node)
	loops := max(1, stats.Loops)
	return figures{
		startupCost: decimal(fmt.Sprintf("%.2f", estimate.Startup)),
		totalCost:   decimal(fmt.Sprintf("%.2f", estimate.Cost)),
		planRows:    decimal(fmt.Sprintf("%.0f", estimate.Rows)),
		width:       rowBytes(s.node.Output()),
		startupTime: milliseconds(stats.First / time.Duration(loops)),
		totalTime:   milliseconds(stats.Total / time.Duration(loops)),
		rows:        int64(math.Round(float64(stats.Rows) / float64(loops))),
		loops:       stats.Loops,
	}
}

func (s *step) allDetails() []property {
	if len(s.output) == 0 {
		return s.details
	}
	return append([]property{{"Output", s.output}}, s.details...)
}

func (x *explainer) summary() []property {
	if !x.Summary {
		return nil
	}
	times := []property{{"Planning Time", milliseconds(x.Planning)}}
	if x.Analyze {
		times = append(times, property{"Execution Time", milliseconds(x.Execution)})
	}
	return times
}

func (x *explainer) text(root *step) []string {
	lines := x.appendLines(nil, root, "")
	for _, time := range x.summary() {
		lines = append(lines, fmt.Sprintf("%s: %s ms", time.name, time.value))
	}
	return lines
}

// appendLines writes a step whose heading follows lead.
func (x *explainer) appendLines(lines []string, s *step, lead string) []string {
	lines = append(lines, lead+x.heading(s))
	indent := strings.Repeat(" ", len(lead)+2)
	for _, detail := range s.allDetails() {
		for _, text := range detail.texts() {
			lines = append(lines, indent+detail.name+": "+text)
		}
	}
	for _, subplan := range s.subplans {
		lines = x.appendLines(append(lines, indent+subplan.subplan), subplan, indent+"  ->  ")
	}
	for _, input := range s.inputs {
		lines = x.appendLines(lines, input, indent+"->  ")
	}
	return lines
}

// texts returns the value as text shows it, a line each.
func (p property) texts() []string {
	switch value := p.value.(type) {
	case lines:
		return value
	case []string:
		return []string{strings.Join(value, ", ")}
	default:
		return []string{fmt.Sprint(value)}
	}
}

func (x *explainer) heading(s *step) string {
	heading, f := s.title, x.figures(s)
	if x.Costs {
		heading += fmt.Sprintf("  (cost=%s..%s rows=%s width=%d)", f.startupCost, f.totalCost, f.planRows, f.width)
	}
	switch {
	case !x.Analyze:
		return heading
	case f.loops == 0:
		return heading + " (never executed)"
	case x.Timing:
		return heading + fmt.Sprintf(" (actual time=%s..%s rows=%d loops=%d)", f.startupTime, f.totalTime, f.rows, f.loops)
	default:
		return heading + fmt.Sprintf(" (actual rows=%d loops=%d)", f.rows, f.loops)
	}
}

func (x *explainer) json(root *step) string {
	var out strings.Builder
	document := append([]property{{"Plan", x.object(root)}}, x.summary()...)
	writeJSON(&out, [][]property{document}, "")
	return out.String()
}

func (x *explainer) object(s *step) []property {
	object, f := []property{{"Node Type", s.nodeType}}, x.figures(s)
	if s.relationship != "" {
		object = append(object, property{"Parent Relationship", s.relationship})
	}
	if s.subplan != "" {
		object = append(object, property{"Subplan Name", s.subplan})
	}
	object = append(object, s.identity...)
	if x.Costs {
		object = append(object, property{"Startup Cost", f.startupCost}, property{"Total Cost", f.totalCost},
			property{"Plan Rows", f.planRows}, property{"Plan Width", f.width})
	}
	if x.Analyze && x.Timing {
		object = append(object, property{"Actual Startup Time", f.startupTime}, property{"Actual Total Time", f.totalTime})
	}
	if x.Analyze {
		object = append(object, property{"Actual Rows", f.rows}, property{"Actual Loops", f.loops})
	}
	object = append(object, s.allDetails()...)
	var plans [][]property
	for _, child := range slices.Concat(s.subplans, s.inputs) {
		plans = append(plans, x.object(child))
	}
	if len(plans) > 0 {
		object = append(object, property{"Plans", plans})
	}
	return object
}

// writeJSON writes a property's value, an object, or a list of objects. It keeps
// the order of an object's members, as encoding/json would not.
func writeJSON(out *strings.Builder, value any, indent string) {
	inner := indent + "  "
	separator := func(i int) string { return strings.Repeat(",", min(i, 1)) }
	switch value := value.(type) {
	case []property:
		out.WriteString("{")
		for i, member := range value {
			out.WriteString(separator(i) + "\n" + inner + quoteJSON(member.name) + ": ")
			writeJSON(out, member.value, inner)
		}
		out.WriteString("\n" + indent + "}")
	case [][]property:
		out.WriteString("[")
		for i, object := range value {
			out.WriteString(separator(i) + "\n" + inner)
			writeJSON(out, object, inner)
		}
		out.WriteString("\n" + indent + "]")
	case lines:
		writeJSON(out, []string(value), indent)
	case []string:
		quoted := make([]string, len(value))
		for i, text := range value {
			quoted[i] = quoteJSON(text)
		}
		out.WriteString("[" + strings.Join(quoted, ", ") + "]")
	case string:
		out.WriteString(quoteJSON(value))
	default:
		fmt.Fprint(out, value)
	}
}

func quoteJSON(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSuffix(quoted.String(), "\n")
}
