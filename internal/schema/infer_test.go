package schema_test

import (
	"encoding/json"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/internal/schema"
)

func TestOfDescribesTheJSONThatATypeDecodes(t *testing.T) {
	type host struct {
		Roles map[string][]string `json:"roles" enum:"a, b"`
		Mood  *string             `json:"mood,omitempty" enum:"calm"`
		IP    net.IP              `jsonschema:"Its address."`
		Load  json.Number         `json:"load"`
		Extra json.RawMessage     `json:"extra,omitzero"`
	}
	for range 2 {
		source, err := schema.Of[*host]()
		require.NoError(t, err)
		assert.JSONEq(t, `{"type":"object","additionalProperties":false,"required":["roles","IP","load"],"properties":{
			"roles":{"type":"object","additionalProperties":{"type":"array","items":{"type":"string","enum":["a","b"]}}},
			"mood":{"type":["null","string"],"enum":["calm",null]},
			"IP":{"type":"string","description":"Its address."},
			"load":{"type":"number"},
			"extra":true}}`, string(source))
	}
	_, err := schema.Of[func()]()
	assert.Error(t, err)
}

func TestOnlyWholeNumbersAreMadePlain(t *testing.T) {
	assertSameText(t, `{"a":[7,1000,1.50,"7.0",null]}`, string(schema.WithPlainIntegers(`{"a":[7.0,1e3,1.50,"7.0",null]}`)))
	assert.Equal(t, "prose", string(schema.WithPlainIntegers("prose")))
}
