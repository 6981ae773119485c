package judge

// followUp asks for the reads that would settle the stream's doubts, and lists those in the report.
func (j *Judge) followUp(s *stream, sys *system) {
	var want Want
	for i := range s.suspicions {
		if open := &s.suspicions[i]; open.urgent() {
			want.Streams, want.StreamConfig, want.Waiting = true, true, true
			want.Consumers = want.Consumers || open.claim.AfterConsumers && s.consumers.judgedRead.Before(open.since)
		}
	}
	j.listSuspicions(s.suspicions)
	for _, c := range s.consumers.suspects {
		j.followUpConsumers(c.suspicions, &want)
	}
	j.followUpConsumers(s.consumers.suspicions, &want)
	want.ConsumerConfig = want.ConsumerConfig || s.consumers.unconfigured
	if want == (Want{}) {
		return
	}
	for _, name := range s.holders {
		j.want(sys.servers[name], want)
	}
	for i := range s.copies {
		j.want(s.copies[i].server, want)
	}
	for _, link := range s.links {
		j.want(link.origin, Want{Streams: want.Streams})
	}
}

func (j *Judge) followUpConsumers(all suspicions, want *Want) {
	for i := range all {
		switch open := &all[i]; {
		case open.urgent():
			// Reading consumers is costly, so it waits until it can decide.
			want.Consumers, want.Waiting = want.Consumers || !j.Now.Before(open.due), true
		case !open.confirmed && open.reads > holdPolls/4 && open.reads <= holdPolls:
			want.ConsumerConfig = true // the claim may rest on configuration that has changed
		}
	}
	j.listSuspicions(all)
}

// want asks for reads of a server ahead of schedule.
func (j *Judge) want(s *server, more Want) {
	if s == nil || s.reading == nil {
		return
	}
	want := j.outcome.Wants[s.reading.Route]
	j.outcome.Wants[s.reading.Route] = Want{
		want.Streams || more.Streams, want.Consumers || more.Consumers,
		want.StreamConfig || more.StreamConfig, want.ConsumerConfig || more.ConsumerConfig,
		want.Waiting || more.Waiting,
	}
}
