package ddl

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"cairn/catalog"
	"cairn/sql/calendar"
	"cairn/sql/pgerr"
)

const retainOption, retainByOption = "retain", "retain_by"

var retentionOptions = []string{retainOption, retainByOption}

// maxRetainYears keeps the cutoff within the range of a timestamp.
const maxRetainYears = 1000

// setRetentionOption applies one of retentionOptions.
func (d *draft) setRetentionOption(name, value string) (err error) {
	switch {
	case !d.Kind.Rules().Expires:
		return d.inapplicable(name).WithDetail("Only the rows of big objects and data lake objects expire.").
			WithHint("Declare an object with a name that ends in %s or %s, or remove old rows with DELETE.",
				catalog.BigObjectSuffix, catalog.DataLakeObjectSuffix)
	case name == retainByOption:
		d.RetainBy, err = d.optionColumn(name, value)
		return err
	}
	d.Retain = strings.Join(strings.Fields(value), " ")
	if problem := periodProblem(d.Retain); problem != "" {
		return pgerr.New(pgerr.InvalidParameterValue, `invalid value for parameter "%s": "%s"`, name, value).
			WithDetail("%s", problem).WithHint("Write an interval, as in %s = '7 years'.", name)
	}
	return nil
}

func readPeriod(text string) (calendar.Interval, error) {
	return calendar.ReadInterval(text, calendar.Qualifier{Last: calendar.Seconds})
}

// periodProblem says in a sentence why text cannot be the time for which rows are kept.
func periodProblem(text string) string {
	period, err := readPeriod(text)
	if err != nil {
		return "It is not an interval."
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil && period.Infinite == 0 {
		// As an interval it would be seconds, and nearly every row would go.
		return "It has no unit."
	}
	const daysPerYear = 365.25
	parts := []float64{float64(period.Years) + float64(period.Months)/12, float64(period.Days) / daysPerYear, float64(period.Micros) / calendar.Day / daysPerYear}
	if years := parts[0] + parts[1] + parts[2]; slices.Min(parts) < 0 || years == 0 || period.Infinite != 0 || years > maxRetainYears {
		return "It must be more than zero and at most " + strconv.Itoa(maxRetainYears) + " years, with no negative part."
	}
	return ""
}

// settleRetention checks the two options against each other and against the columns.
func (d *draft) settleRetention() error {
	if (d.Retain == "") == (d.RetainBy == 0) {
		return d.checkTimeColumn(retainByOption, d.RetainBy)
	}
	given, missing := retainOption, retainByOption
	if d.Retain == "" {
		given, missing = missing, given
	}
	return pgerr.New(pgerr.InvalidParameterValue, `parameter "%s" needs parameter "%s"`, given, missing).
		WithDetail(`A row of "%s" expires once the field that "%s" names is older than "%s".`, d.Name, retainByOption, retainOption).
		WithHint("Give both, as in (%s = '%s', %s = 'changed_at__c').", retainOption, cmp.Or(d.Retain, "7 years"), retainByOption)
}
