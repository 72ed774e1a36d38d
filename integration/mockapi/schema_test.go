package mockapi_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/turnout-go/turnout/integration/mockapi"
)

func objectHolding(property string) string {
	return `{"type":"object","additionalProperties":false,"required":["p"],"properties":{"p":` + property + `}}`
}

func TestResponsesEnforcesStrictSchemas(t *testing.T) {
	tests := []struct {
		name      string
		schema    string
		complaint string
	}{
		{"nullable", objectHolding(`{"type":["string","null"]}`), ""},
		{"anyOf and $ref", objectHolding(`{"anyOf":[{"$ref":"#"},{"type":"null"}]}`), ""},
		{"property named like a keyword", `{"type":"object","additionalProperties":false,"required":["not"],"properties":{"not":{"type":"string"}}}`, ""},
		{"array root", `{"type":"array"}`, "the root"},
		{"open object", `{"type":"object"}`, "additionalProperties"},
		{"open nullable object", objectHolding(`{"type":["object","null"]}`), "additionalProperties"},
		{"optional property", `{"type":"object","additionalProperties":false,"properties":{"p":{"type":"string"}}}`, "missing 'p'"},
		{"untyped items", objectHolding(`{"type":"array","items":{}}`), "#/properties/p/items"},
		{"untyped branch", objectHolding(`{"anyOf":[{}]}`), "#/properties/p/anyOf/0"},
		{"untyped definition", `{"type":"object","additionalProperties":false,"$defs":{"d":{}}}`, "#/$defs/d"},
		{"boolean schema", objectHolding(`true`), "wrong kind"},
		{"allOf", objectHolding(`{"allOf":[]}`), "'allOf'"},
		{"oneOf", objectHolding(`{"oneOf":[]}`), "'oneOf'"},
		{"not", objectHolding(`{"not":{}}`), "'not'"},
		{"patternProperties", objectHolding(`{"patternProperties":{}}`), "'patternProperties'"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			srv := mockapi.Start(t)
			response, body := post(t, srv.URL+responses, `{"text":{"format":{"strict":true,"schema":`+test.schema+`}}}`)
			if test.complaint == "" {
				assert.Equal(t, http.StatusOK, response.StatusCode, body)
				return
			}
			assert.Equal(t, http.StatusBadRequest, response.StatusCode)
			assert.Contains(t, body, test.complaint)
		})
	}
}

func TestMessagesRefusesAToolWhoseInputIsNotAnObject(t *testing.T) {
	srv := mockapi.Start(t)
	response, body := post(t, srv.URL+messages, `{"tools":[{"name":"f","input_schema":{"type":"array"}}]}`)

	assert.Equal(t, http.StatusBadRequest, response.StatusCode)
	assert.Contains(t, body, "tools.0.custom.input_schema.type")
	assert.Len(t, srv.Requests(), 1)
}
