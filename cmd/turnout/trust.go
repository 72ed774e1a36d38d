package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/fault"
)

func (c *cli) trustCommand() *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Allow the config file in this folder to run programs",
		Long: "A config file that lies in the current folder may have come with a cloned repository.\n" +
			"Its settings that can run a program or send data away take effect only once you have\n" +
			"read them and run this. If one of them changes, it must be trusted again.",
		Args: cobra.NoArgs,
		RunE: c.action(func(ctx context.Context, _ []string) error { return c.trust(ctx, revoke) }),
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "take the trust back")
	return cmd
}

func (c *cli) trust(ctx context.Context, revoke bool) error {
	if c.configPath != "" {
		return fault.Invalid.Errorf("a file named with --config needs no trust").
			WithFix("leave the flag out to trust the file in this folder")
	}
	path, err := configIn(".", "turnout")
	if err != nil {
		return err
	}
	if path == "" {
		return fault.Invalid.Errorf("there is no turnout.yaml in this folder to trust")
	}
	file := configFile{path: path, found: true}

	var trusted []config.Setting
	if !revoke {
		s, err := c.start(ctx, file, func(configFile, []config.Setting) error { return nil }, c.forOneCommand())
		if err != nil {
			return err
		}
		if err := s.Stop(ctx); err != nil {
			return err
		}
		trusted = riskySettings(file, s.settings)
	}
	if err := saveTrust(path, trusted); err != nil {
		return fmt.Errorf("save the trust: %w", err)
	}
	return c.printTrusted(path, trusted)
}

func (c *cli) printTrusted(path string, trusted []config.Setting) error {
	if c.json {
		return printJSON(c.stdout, struct {
			File    string   `json:"file"`
			Trusted []string `json:"trusted"`
		}{path, keysOf(trusted)})
	}
	report := fmt.Sprintf("%s: no setting that needs trust is trusted\n", path)
	if len(trusted) > 0 {
		report = path + ": trusted\n"
	}
	for _, setting := range trusted {
		report += fmt.Sprintf("  %s: %v\n", setting.Key(), shownValue(setting))
	}
	_, err := fmt.Fprint(styled(c.stdout), report)
	return err
}

func requireTrust(file configFile, settings []config.Setting) error {
	risky := riskySettings(file, settings)
	if len(risky) == 0 {
		return nil
	}
	trusted, err := loadTrust(file.path)
	untrusted := slices.DeleteFunc(risky, func(s config.Setting) bool { return slices.Contains(trusted, digest(s)) })
	if len(untrusted) == 0 {
		return nil
	}
	refusal := fault.Invalid.Errorf("%s is not trusted, and it sets %s", file.path, strings.Join(keysOf(untrusted), ", ")).
		WithFix(`read it, then run "turnout trust"`)
	return errors.Join(refusal, err)
}

func riskySettings(file configFile, settings []config.Setting) []config.Setting {
	return slices.DeleteFunc(slices.Clone(settings), func(s config.Setting) bool {
		return !file.found || !s.Risky || s.Origin != file.path
	})
}

func keysOf(settings []config.Setting) []string {
	keys := []string{}
	for _, setting := range settings {
		keys = append(keys, setting.Key())
	}
	return keys
}
