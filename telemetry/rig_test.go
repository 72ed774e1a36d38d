package telemetry_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"
	"go.uber.org/fx"
	"go.uber.org/goleak"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/providers/providertest"
	"github.com/turnout-go/turnout/telemetry"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A rig is an app whose chain is "claude" and then "codex", both fakes.
type rig struct {
	*turnout.App
	t      *testing.T
	spans  *tracetest.SpanRecorder
	reader *sdkmetric.ManualReader
}

func start(t *testing.T, settings string, claude, codex providertest.Step) rig {
	t.Helper()
	r := rig{t: t, spans: tracetest.NewSpanRecorder(), reader: sdkmetric.NewManualReader()}
	sdk := fx.Provide(
		func() trace.TracerProvider { return sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(r.spans)) },
		func() metric.MeterProvider { return sdkmetric.NewMeterProvider(sdkmetric.WithReader(r.reader)) },
	)
	source := config.Merge(config.YAML("promptGen: {defaultProvider: claude, fallback: codex, retries: 0}"), config.YAML(settings))

	var err error
	r.App, err = turnout.Start(t.Context(), source, telemetry.Module, sdk,
		providertest.Always(claude).Module("claude"), providertest.Always(codex).Module("codex"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, r.Stop(context.Background())) })
	return r
}

// metrics returns each series as "name attributes", with its value or its sum.
func (r rig) metrics() map[string]float64 {
	var collected metricdata.ResourceMetrics
	require.NoError(r.t, r.reader.Collect(r.t.Context(), &collected))
	series := map[string]float64{}
	for _, m := range collected.ScopeMetrics[0].Metrics {
		note := func(attributes attribute.Set, value float64) {
			series[m.Name+" "+attributes.Encoded(attribute.DefaultEncoder())] = value
		}
		noteAll[int64](m.Data, note)
		noteAll[float64](m.Data, note)
	}
	return series
}

func noteAll[N int64 | float64](data metricdata.Aggregation, note func(attribute.Set, float64)) {
	var points []metricdata.DataPoint[N]
	switch data := data.(type) {
	case metricdata.Sum[N]:
		points = data.DataPoints
	case metricdata.Gauge[N]:
		points = data.DataPoints
	case metricdata.Histogram[N]:
		for _, point := range data.DataPoints {
			note(point.Attributes, float64(point.Sum))
		}
	}
	for _, point := range points {
		note(point.Attributes, float64(point.Value))
	}
}
