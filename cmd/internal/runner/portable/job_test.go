package portable

import (
	"context"
	"fmt"
	"io"
	"testing"

	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	"google.golang.org/grpc"
)

// A script is a job service whose only job reports these states and, given as strings, errors.
type script struct {
	jobpb.JobServiceClient
	grpc.ClientStream
	events []any
}

func (s *script) GetMessageStream(context.Context, *jobpb.JobMessagesRequest, ...grpc.CallOption) (jobpb.JobService_GetMessageStreamClient, error) {
	return s, nil
}

func (s *script) Recv() (*jobpb.JobMessagesResponse, error) {
	if len(s.events) == 0 {
		return nil, io.EOF
	}
	var update jobpb.JobMessagesResponse
	switch event := s.events[0].(type) {
	case jobpb.JobState_Enum:
		update.Response = &jobpb.JobMessagesResponse_StateResponse{StateResponse: &jobpb.JobStateEvent{State: event}}
	case string:
		message := &jobpb.JobMessage{Importance: jobpb.JobMessage_JOB_MESSAGE_ERROR, MessageText: event}
		update.Response = &jobpb.JobMessagesResponse_MessageResponse{MessageResponse: message}
	}
	s.events = s.events[1:]
	return &update, nil
}

func TestOnlyDoneIsSuccess(t *testing.T) {
	for want, events := range map[string][]any{
		"<nil>":                           {jobpb.JobState_RUNNING, "retried", jobpb.JobState_DONE},
		"the job was cancelled":           {jobpb.JobState_RUNNING, jobpb.JobState_CANCELLED},
		"the job failed: before":          {"before", jobpb.JobState_FAILED},
		"the job failed: after":           {jobpb.JobState_FAILED, "after"},
		"the job failed: no reason given": {jobpb.JobState_RUNNING},
	} {
		if got := fmt.Sprint(await(t.Context(), &script{events: events}, "id")); got != want {
			t.Errorf("after %v: got %s, want %s", events, got, want)
		}
	}
}
