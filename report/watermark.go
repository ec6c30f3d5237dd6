package report

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/fatih/color"

	"replcheck/internal/facts"
	"replcheck/internal/replication"
	"replcheck/internal/textfile"
	"replcheck/internal/words"
)

// WriteWatermarks writes a table of agents for each published database.
func WriteWatermarks(out *bytes.Buffer, watermarks []*replication.Watermark, style Style) error {
	t := terminal{out, style}
	for i, w := range watermarks {
		if i > 0 {
			t.line("")
		}
		t.heading(fmt.Sprintf("%s, in %s / %s", w.Database.Name, w.Distributor.Name.Server, w.Distributor.Name.Database))
		t.paragraph("", watermarkSummary(w))
		if err := t.standings(w); err != nil {
			return err
		}
	}
	return nil
}

func watermarkSummary(w *replication.Watermark) string {
	summary := "Cleanup may delete up to " + w.Limit.String()
	switch {
	case w.Limit.IsZero():
		summary = "Cleanup has nothing that it may delete"
	case w.Database.CutoffsCapped:
		summary += ", or further"
	}
	switch {
	case w.BackupHolder != nil:
		summary += ". A publication that can be initialized from a backup holds it"
	case w.Hold == nil:
		summary += ". No agent holds it"
	case w.OldestHeld == nil:
		summary += ". Every agent that counts has caught up"
	default:
		summary += ". The oldest transaction past the holder is " + words.Duration(w.Held()) + " old"
	}
	if w.ImmediateSync {
		summary += ". With immediate_sync, commands also stay for the maximum retention of " + words.Duration(w.Distributor.Retention.Max)
	}
	return summary + "."
}

func (t terminal) standings(w *replication.Watermark) error {
	var furthest time.Duration
	for _, s := range w.Standings {
		furthest = max(furthest, s.Behind)
	}
	var rows [][]string
	var reasons orderedSet
	for _, s := range w.Standings {
		if s.Agent.Virtual {
			continue
		}
		mark, lastRun := "", "never"
		if s.Holder {
			mark = "*"
		} else if !s.Counts() {
			mark = "-"
			reasons.add(s.Excluded)
		}
		if !s.Agent.LastReport.IsZero() {
			lastRun = words.Time(s.Agent.LastReport)
		}
		rows = append(rows, []string{
			mark + spaces(2-len(mark)) + Plain(s.Agent.PublicationNames()), Plain(s.Agent.Subscriber.String()),
			s.Position.String(), lastRun, bar(s.Behind, furthest),
		})
	}
	if len(rows) == 0 {
		return nil
	}
	t.line("")
	if err := t.table([]string{"  Publication", "Subscriber", "Position", "Last run", "Behind"}, rows); err != nil {
		return err
	}
	t.line("")
	if len(w.Holders()) > 0 {
		t.paragraph("* ", "holder: the lowest position, which cleanup stays below", color.Faint)
	}
	if len(reasons.list) > 0 {
		t.paragraph("- ", "cannot hold cleanup: "+strings.Join(reasons.list, "; "), color.Faint)
	}
	return nil
}

// bar is full for the agent furthest behind, unless that is under a day: a few seconds must not look grave.
func bar(behind, furthest time.Duration) string {
	const cells = 10
	if behind == 0 {
		return strings.Repeat(".", cells) + " caught up"
	}
	filled := int(math.Ceil(cells * float64(behind) / float64(max(furthest, 24*time.Hour))))
	return strings.Repeat("#", filled) + strings.Repeat(".", cells-filled) + " " + words.Duration(behind)
}

// WriteWatermarksJSON writes the same tables for a program.
func WriteWatermarksJSON(out *bytes.Buffer, watermarks []*replication.Watermark) error {
	type agent struct {
		Name          string             `json:"name"`
		Publication   string             `json:"publication"`
		Subscriber    facts.DatabaseName `json:"subscriber"`
		Position      facts.Seqno        `json:"position"`
		LastRun       time.Time          `json:"last_run,omitzero"`
		BehindSeconds int64              `json:"behind_seconds"`
		Holder        bool               `json:"holder"`
		Excluded      string             `json:"excluded,omitempty"`
	}
	type database struct {
		Published     facts.DatabaseName `json:"published"`
		Distribution  facts.DatabaseName `json:"distribution"`
		Watermark     facts.Seqno        `json:"watermark"`
		Limit         facts.Seqno        `json:"limit"`
		LowerBound    bool               `json:"lower_bound"`
		ImmediateSync bool               `json:"immediate_sync"`
		HeldSeconds   int64              `json:"held_seconds"`
		Agents        []agent            `json:"agents"`
	}
	databases := []database{}
	for _, w := range watermarks {
		d := database{w.Database.Name, w.Distributor.Name, w.Seqno, w.Limit, w.Database.CutoffsCapped, w.ImmediateSync, int64(w.Held().Seconds()), []agent{}}
		for _, s := range w.Standings {
			if a := s.Agent; !a.Virtual {
				d.Agents = append(d.Agents, agent{a.Name, a.PublicationNames(), a.Subscriber, s.Position, a.LastReport, int64(s.Behind.Seconds()), s.Holder, s.Excluded})
			}
		}
		databases = append(databases, d)
	}
	return textfile.EncodeJSON(out, struct {
		SchemaVersion int        `json:"schema_version"`
		Databases     []database `json:"databases"`
	}{schemaVersion, databases})
}
