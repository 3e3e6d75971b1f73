# Set the image, the bucket and the service account, which needs roles/storage.objectUser on the bucket.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: dedup
spec:
  schedule: "30 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 3
      podFailurePolicy:
        rules:
          # Wrong usage does not get better with retries.
          - action: FailJob
            onExitCodes: {operator: In, values: [2]}
      template:
        spec:
          restartPolicy: Never
          serviceAccountName: dedup
          containers:
            - name: dedup
              image: example.com/simjoin/dedup:1
              env:
                # Every retry of a job has the same name, even after midnight, and so is the same run.
                - name: JOB
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.labels['batch.kubernetes.io/job-name']
              args:
                - --input=gs://bucket/crawl/**
                - --state=gs://bucket/state
                - --output=gs://bucket/clean/$(JOB)
                - --max_removed=0.9
                - --log_format=json
              resources:
                requests: {cpu: "2", memory: 4Gi}
                limits: {memory: 4Gi}
