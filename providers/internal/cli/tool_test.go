//go:build unix

package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/internal/cli"
	"github.com/turnout-go/turnout/providers/internal/clitest"
)

func TestTheProgramIsFoundByPathOrOnPATH(t *testing.T) {
	forEachCLI(t, func(t *testing.T, p program) {
		for name, place := range map[string]func(t *testing.T, config *cli.Config, dir, file string){
			"on the PATH of the config": func(_ *testing.T, c *cli.Config, dir, file string) { c.Bin, c.Env["PATH"] = file, dir },
			"relative": func(t *testing.T, c *cli.Config, dir, file string) {
				t.Chdir(dir)
				c.Bin, c.WorkDir = "./"+file, "work"
			},
			"under the home": func(t *testing.T, c *cli.Config, dir, file string) { t.Setenv("HOME", dir); c.Bin = "~/" + file },
		} {
			t.Run(name, func(t *testing.T) {
				fake := p.install(t, p.says("found"))
				place(t, &fake.Config, filepath.Dir(fake.Config.Bin), fake.Name)
				result, _ := fake.Answer(promptgen.Request{})
				assert.Equal(t, "found", result.Text)
			})
		}
	})
}

func TestAnAbsentProgramIsMissingAndNotConfigured(t *testing.T) {
	forEachCLI(t, func(t *testing.T, p program) {
		for name, lose := range map[string]func(*clitest.Fake){
			"no such path":   func(f *clitest.Fake) { f.Config.Bin += "-absent" },
			"no such name":   func(f *clitest.Fake) { f.Config.Bin = "absent" },
			"a folder":       func(f *clitest.Fake) { f.Config.Bin = f.Home },
			"not executable": func(f *clitest.Fake) { f.Config.Bin = f.WriteHome("text", "") },
			"only in the current folder": func(f *clitest.Fake) {
				t.Chdir(filepath.Dir(f.Config.Bin))
				f.Config.Bin, f.Config.Env["PATH"] = f.Name, ".:"
			},
		} {
			fake := p.answering(t)
			lose(fake)
			assert.False(t, configured(t, fake.Start(), fake), name)
			_, err := fake.Generate(promptgen.Request{})
			require.ErrorIs(t, err, fault.Missing, name)
			assert.Contains(t, fault.Of(err).Fix, "npm install", name)
		}
	})
}

func TestAProgramMayBeInstalledWhileTheAppRuns(t *testing.T) {
	fake := programs["claude"].answering(t)
	installed := fake.Config.Bin
	fake.Config.Bin += "-later"
	app := fake.Start()
	assert.False(t, configured(t, app, fake))

	require.NoError(t, os.Symlink(installed, fake.Config.Bin))
	assert.True(t, configured(t, app, fake))
	assert.Empty(t, fake.Runs())
}

func TestAProgramThatCannotStartIsMissing(t *testing.T) {
	forEachCLI(t, func(t *testing.T, p program) {
		fake := p.answering(t)
		fake.Config.Bin = fake.WriteHome("wrapper", "#!/no/such/interpreter\n")
		require.NoError(t, os.Chmod(fake.Config.Bin, 0o700))
		_, err := fake.Generate(promptgen.Request{})
		assert.ErrorIs(t, err, fault.Missing)
	})
}

func configured(t *testing.T, app *turnout.App, fake *clitest.Fake) bool {
	t.Helper()
	info, err := app.Providers.Info(fake.Name)
	require.NoError(t, err)
	return info.Configured
}
