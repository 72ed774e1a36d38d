package batch_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/batch"
	"github.com/turnout-go/turnout/fault"
)

func TestJSONLinesHasEachItemInTheFilesOrder(t *testing.T) {
	const items = userOfA + itemA + itemB + "- {id: s, task: split, provider: claude, input: {text: x y}}\n"
	p := newProject(t, items)
	p.failOn("A", fault.Terminal.Errorf("refused"))
	_, err := p.run(batch.Options{})
	require.ErrorContains(t, err, `item "a"`)
	p.list(items + "- {id: new, input: {prompt: N}}")

	var out strings.Builder
	require.NoError(t, p.open().WriteJSONLines(t.Context(), &out))

	assert.Regexp(t, `^{"id":"c","status":"blocked","error":{.*}}
{"id":"a","status":"failed","provider":"claude","error":{"class":"terminal".*refused.*}}
{"id":"b","status":"done","provider":"claude","text":"B",.*}
{"id":"s","status":"done","provider":"claude","result":\["x","y"\]}
{"id":"new","status":"pending"}
$`, out.String())
}

func TestNoCellOfTheCSVIsAFormula(t *testing.T) {
	p := newProject(t, "- {itemsFrom: r.csv, id: '{{text}}', input: {prompt: '{{text}}'}}")
	p.write("r.csv", "text\n=1+1\n @A1\n-2\n\"a,\"\"b\"\"\"\n")
	p.finish()

	var out strings.Builder
	require.NoError(t, p.open().WriteCSV(t.Context(), &out))

	assert.Equal(t, "\uFEFF"+`id,status,text,provider,model,costUsd,error
'=1+1,done,'=1+1,claude,,0.1,
'@A1,done,' @A1,claude,,0.1,
'-2,done,'-2,claude,,0.1,
"a,""b""",done,"a,""b""",claude,,0.1,
`, out.String())
}
