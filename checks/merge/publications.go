package merge

import (
	"replcheck/checks"
	"replcheck/internal/facts"
)

// publications lists what the database publishes, without the copies that it holds as a subscriber.
func publications(p *checks.Pass, needs ...facts.Kind) []*facts.MergePublication {
	switch {
	case !p.Database.IsMergePublished:
		p.NotApplicable("it has no merge publication")
		return nil
	case !p.RequirePublisher(facts.MergePublications) || !p.Require(needs...):
		return nil
	}
	var own []*facts.MergePublication
	for _, publication := range p.Database.MergePublications {
		if publication.Own {
			own = append(own, publication)
		}
	}
	return own
}
