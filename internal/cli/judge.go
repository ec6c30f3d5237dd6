package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"replcheck/checks"
	"replcheck/checks/catalog"
	"replcheck/internal/config"
	"replcheck/internal/facts"
	"replcheck/internal/policy"
	"replcheck/internal/words"
	"replcheck/report"
)

const gateFlagGroup flagGroup = "Policy"

func failOnFlag() cli.Flag {
	return gateFlagGroup.text("exit 1 at `SEVERITY`: critical, warning (the default), note or never", "fail-on")
}

func allowIncompleteFlag() cli.Flag {
	return gateFlagGroup.toggle("exit 0, not 3, when some things could not be checked", "allow-incomplete")
}

// judgeFlags are shared by the commands that print findings.
func judgeFlags() []cli.Flag {
	return append(outputFlags(report.FormatNames()),
		outputFlagGroup.list("also write another format to a file, as `FORMAT=FILE`", "also"),
		failOnFlag(), allowIncompleteFlag(),
		gateFlagGroup.list("run only these checks: `ID`,ID", "only"),
		gateFlagGroup.list("leave these checks out: `ID`,ID", "skip"),
		gateFlagGroup.text("accept the findings listed in `FILE`", "baseline"),
		gateFlagGroup.text("accept today's findings and list them in `FILE`", "write-baseline"),
		configFlag())
}

// judge turns facts into reports and an exit code. It is made before any facts are
// read, so that a mistake in the flags costs no scan.
type judge struct {
	*app
	checks          []checks.Check
	settings        checks.Settings
	policy          policy.Policy
	failOn          checks.Severity
	allowIncomplete bool
	writeBaseline   string
	outputs         []output
}

func (a *app) newJudge(c *cli.Context, cfg *config.Config) (*judge, error) {
	j := &judge{app: a, settings: cfg.Settings, policy: cfg.Policy, allowIncomplete: allowsIncomplete(c, cfg)}
	var err error
	if j.failOn, err = failOn(c, cfg.FailOn); err != nil {
		return nil, err
	}
	if j.checks, err = selectChecks(c, cfg); err != nil {
		return nil, err
	}
	if j.outputs, err = a.reportOutputs(c); err != nil {
		return nil, err
	}
	baseline := setting(c, "baseline", "REPLCHECK_BASELINE", cfg.Baseline)
	switch j.writeBaseline = c.String("write-baseline"); {
	case j.writeBaseline == "-":
		err = errors.New("--write-baseline takes a file, since standard output holds the report")
	case j.writeBaseline != "":
		_, err = outputTo("", j.writeBaseline)
	case baseline != "":
		j.policy.Baseline, err = policy.ReadBaseline(baseline)
	}
	return j, cmp.Or(err, eachFileOnce(j.outputs, cmp.Or(j.writeBaseline, baseline)))
}

func allowsIncomplete(c *cli.Context, cfg *config.Config) bool {
	if c.IsSet("allow-incomplete") {
		return c.Bool("allow-incomplete")
	}
	return cfg.AllowIncomplete
}

func failOn(c *cli.Context, configured string) (checks.Severity, error) {
	name := setting(c, "fail-on", "REPLCHECK_FAIL_ON", configured)
	if name == "" {
		return checks.Warning, nil
	}
	severity, err := policy.ParseFailOn(name)
	if err != nil {
		return 0, fmt.Errorf("--fail-on: %w", err)
	}
	return severity, nil
}

func selectChecks(c *cli.Context, cfg *config.Config) ([]checks.Check, error) {
	only, err := checkIDs(settings(c, "only", "REPLCHECK_ONLY", cfg.Only))
	if err != nil {
		return nil, fmt.Errorf("--only: %w", err)
	}
	skip, err := checkIDs(settings(c, "skip", "REPLCHECK_SKIP", cfg.Skip))
	if err != nil {
		return nil, fmt.Errorf("--skip: %w", err)
	}
	if c.IsSet("only") && !c.IsSet("skip") {
		skip = nil // a check that is asked for by name runs, whatever the file skips
	}
	selected := slices.DeleteFunc(catalog.All(), func(check checks.Check) bool {
		return len(only) > 0 && !only[check.ID] || skip[check.ID] || c.Command.Name == "lint" && !check.Scope.ReadsFiles()
	})
	switch {
	case len(selected) == 0:
		return nil, fmt.Errorf("--only and --skip leave no check that %s can run", c.Command.Name)
	case !slices.ContainsFunc(selected, func(check checks.Check) bool { return check.Scope != checks.Suppressions }):
		return nil, errors.New("notes on suppressions cannot run alone: also select the checks that are suppressed")
	}
	return selected, nil
}

func checkIDs(lists []string) (map[string]bool, error) {
	ids := map[string]bool{}
	for _, id := range strings.Fields(strings.ReplaceAll(strings.Join(lists, " "), ",", " ")) {
		check, err := catalog.Find(id)
		if err != nil {
			return nil, err
		}
		ids[check.ID] = true
	}
	return ids, nil
}

func (a *app) reportOutputs(c *cli.Context) ([]output, error) {
	main, err := a.outputOf(c, report.FormatNames())
	if err != nil {
		return nil, err
	}
	outputs := []output{main}
	for _, also := range c.StringSlice("also") {
		name, path, _ := strings.Cut(also, "=")
		if name == "" || path == "" || path == "-" {
			return nil, errors.New("--also takes FORMAT=FILE, as in --also sarif=replcheck.sarif")
		}
		format, err := oneOf("also", name, report.FormatNames())
		if err != nil {
			return nil, err
		}
		out, err := outputTo(format, path)
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, out)
	}
	return outputs, nil
}

// examine runs the checks and applies the policy.
func (j *judge) examine(estate *facts.Estate) (*report.Report, error) {
	now := time.Now()
	result := j.policy.Apply(checks.Run(j.checks, estate, j.settings), j.checks, estate, now)
	if j.writeBaseline != "" && j.sawSomething(result.Coverage) {
		baseline := policy.NewBaseline(result.Findings)
		if err := uninterrupted(func() error { return baseline.Write(j.writeBaseline) }); err != nil {
			return nil, err
		}
		j.say("wrote %s to %s", words.Plural(len(baseline.Accepted), "finding"), j.writeBaseline)
	}
	r := report.New(version, now, estate, result)
	r.Checks, r.FailOn, r.Summary.StaleBaseline = j.checks, j.failOn, j.policy.Baseline.Stale(result)
	return r, nil
}

// deliver writes the report in each form and sets the exit code.
func (j *judge) deliver(r *report.Report) error {
	for _, out := range j.outputs {
		if err := j.write(out, func(text *bytes.Buffer) error { return r.Write(text, out.format, out.style) }); err != nil {
			return err
		}
	}
	unreadableRepo := r.Inputs != nil && r.Stats.Unparsed > 0 && r.Stats.Statements <= r.Stats.Unparsed
	switch {
	case slices.ContainsFunc(r.Findings, func(f checks.Finding) bool { return reaches(f, j.failOn) }):
		j.exit = exitFindings
	case r.Summary.NotChecked > 0 && (!j.allowIncomplete || unreadableRepo || !j.sawSomething(r.Coverage)):
		j.exit = exitIncomplete
	}
	return nil
}

func reaches(f checks.Finding, failOn checks.Severity) bool {
	return failOn != 0 && f.Severity >= failOn
}

// sawSomething reports whether any check got to look at a server or at code.
func (j *judge) sawSomething(coverage []checks.Coverage) bool {
	return slices.ContainsFunc(coverage, func(c checks.Coverage) bool {
		return c.Status == checks.Checked && slices.ContainsFunc(j.checks, func(check checks.Check) bool {
			return check.ID == c.Check && check.Scope != checks.Suppressions
		})
	})
}
