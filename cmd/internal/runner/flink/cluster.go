package flink

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// A cluster is the HOST:PORT of a JobManager's REST interface.
type cluster string

const restTimeout = 10 * time.Second

func (c cluster) call(ctx context.Context, method, path string, reply any) error {
	ctx, stop := context.WithTimeout(ctx, restTimeout)
	defer stop()
	request, err := http.NewRequestWithContext(ctx, method, "http://"+string(c)+path, http.NoBody)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s", method, path, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(reply)
}

// slots returns how many tasks the cluster can run at once.
func (c cluster) slots(ctx context.Context) (int, error) {
	var overview struct {
		Slots int `json:"slots-total"`
	}
	if err := c.call(ctx, http.MethodGet, "/overview", &overview); err != nil {
		return 0, SetupError(fmt.Sprintf("no Flink cluster answers at --flink_master %s: %v", c, err))
	}
	return overview.Slots, nil
}

// cancel stops the jobs of this name. Beam's job server only stops waiting for them.
func (c cluster) cancel(ctx context.Context, name string) error {
	var overview struct {
		Jobs []struct {
			ID    string `json:"jid"`
			Name  string `json:"name"`
			Ended int64  `json:"end-time"`
		} `json:"jobs"`
	}
	if err := c.call(ctx, http.MethodGet, "/jobs/overview", &overview); err != nil {
		return err
	}
	for _, job := range overview.Jobs {
		if job.Name == name && job.Ended < 0 {
			if err := c.call(ctx, http.MethodPatch, "/jobs/"+job.ID+"?mode=cancel", new(struct{})); err != nil {
				return err
			}
		}
	}
	return nil
}
