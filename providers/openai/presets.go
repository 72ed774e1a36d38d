package openai

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/turnout-go/turnout/providers/internal/backend"

	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/internal/suggest"
	"github.com/turnout-go/turnout/providers/internal/api"
)

// compatibleBatch is a number of texts that any host embeds in one request.
const compatibleBatch = 32

//go:embed presets.yaml
var presetsFile string

var presets = sync.OnceValue(func() map[string]preset { return backend.Data[map[string]preset](presetsFile) })

// A preset is one host, and the ways in which it differs from OpenAI's own.
// presets.yaml explains the keys.
type preset struct {
	api.Host
	Responses bool `koanf:"responses"`
	OneModel  bool `koanf:"oneModel"`

	MaxCompletionTokens bool     `koanf:"maxCompletionTokens"`
	NoStreamOptions     bool     `koanf:"noStreamOptions"`
	CallIDLength        int      `koanf:"callIdLength"`
	WantsThought        bool     `koanf:"wantsThought"`
	WantsSignature      bool     `koanf:"wantsSignature"`
	ResponsesViaChat    bool     `koanf:"responsesViaChat"`
	NoSchemas           bool     `koanf:"noSchemas"`
	NoImages            bool     `koanf:"noImages"`
	NoForcedTools       bool     `koanf:"noForcedTools"`
	NoNamedTool         bool     `koanf:"noNamedTool"`
	NoEffort            bool     `koanf:"noEffort"`
	EffortModels        []string `koanf:"effortModels"`
	EffortOff           string   `koanf:"effortOff"`
	NoStops             bool     `koanf:"noStops"`
	MostStops           int      `koanf:"mostStops"`

	EmbedModel    string `koanf:"embedModel"`
	EmbedBatch    int    `koanf:"embedBatch"`
	EmbedBytes    int    `koanf:"embedBytes"`
	PackedVectors bool   `koanf:"packedVectors"`
}

func presetNamed(written string) (preset, error) {
	names := slices.Sorted(maps.Keys(presets()))
	name, ok := config.Resolve(written, names)
	if !ok {
		return preset{}, fmt.Errorf("preset: there is no %q: %s", written, suggest.Among(written, names))
	}
	return presets()[name], nil
}

// asCompatible assumes of an unknown host only what nearly all of them take.
func (p preset) asCompatible() preset {
	return preset{Host: p.Host, Responses: true, EmbedBatch: compatibleBatch, EmbedBytes: p.EmbedBytes}
}
