package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"replcheck/internal/config"
)

// flagGroup makes flags that help lists under one heading. Names are the long one, then any letter.
type flagGroup string

func (g flagGroup) text(usage string, names ...string) cli.Flag {
	return &cli.StringFlag{Category: string(g), Name: names[0], Aliases: names[1:], Usage: usage}
}

func (g flagGroup) list(usage string, names ...string) cli.Flag {
	return &cli.StringSliceFlag{Category: string(g), Name: names[0], Aliases: names[1:], Usage: usage, KeepSpace: true}
}

func (g flagGroup) toggle(usage string, names ...string) cli.Flag {
	return &cli.BoolFlag{Category: string(g), Name: names[0], Aliases: names[1:], Usage: usage, DisableDefaultText: true}
}

// setting is a flag's value, else its variable's, else the configuration's.
func setting(c *cli.Context, flag, variable, configured string) string {
	if c.IsSet(flag) {
		return c.String(flag)
	}
	return cmp.Or(os.Getenv(variable), configured)
}

// settings is setting for a flag that can be repeated.
func settings(c *cli.Context, flag, variable string, configured []string) []string {
	if c.IsSet(flag) {
		return c.StringSlice(flag)
	}
	if value := os.Getenv(variable); value != "" {
		return []string{value}
	}
	return configured
}

func configFlag() cli.Flag {
	return gateFlagGroup.text("read settings from `FILE`, not from the nearest "+config.FileName, "config")
}

// loadConfig reads the configuration that was named, else the nearest one at or above
// the working directory, else the nearest one at or above the first of paths.
func loadConfig(c *cli.Context, paths ...string) (*config.Config, error) {
	if named := setting(c, "config", "REPLCHECK_CONFIG", ""); named != "" {
		return config.Load(named)
	}
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	found := config.Find(here)
	if found == "" && len(paths) > 0 {
		target, _ := filepath.Abs(paths[0])
		found = config.Find(target)
	}
	if found == "" {
		return &config.Config{}, nil
	}
	if relative, err := filepath.Rel(here, found); err == nil {
		found = relative
	}
	return config.Load(found)
}

// oneOf checks a flag's value against its choices, of which the first is the default.
func oneOf(flag, value string, choices []string) (string, error) {
	for _, choice := range choices {
		if value == "" || strings.EqualFold(value, choice) {
			return choice, nil
		}
	}
	return "", fmt.Errorf("--%s: %q is not one of %s", flag, value, strings.Join(choices, ", "))
}
