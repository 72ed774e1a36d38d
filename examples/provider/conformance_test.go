package main

import (
	"testing"

	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/providers/providertest"
)

func TestConformance(t *testing.T) {
	providertest.Run(t, config.YAML(`providers: {faq: {answers: {"Say ok.": ok}}}`), faqModule)
}
