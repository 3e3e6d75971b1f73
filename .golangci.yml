version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usetesting
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    revive:
      rules:
        - name: context-as-argument
        - name: error-strings
        - name: exported
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: unreachable-code
        - name: unused-parameter
        - name: var-naming
    # Imports point down only: cmd, pipelines, transforms, algorithms, internal.
    depguard:
      rules:
        pipelines:
          files: ["**/pipelines/**"]
          deny:
            - {pkg: example.com/simjoin/cmd, desc: pipelines know nothing of commands}
            - {pkg: flag$, desc: pipelines take options and no flags}
        transforms:
          files: ["**/transforms/**", "!$test"]
          deny:
            - {pkg: example.com/simjoin/cmd, desc: transforms know nothing of commands}
            - {pkg: example.com/simjoin/pipelines, desc: transforms know nothing of files}
            - {pkg: github.com/apache/beam/sdks/v2/go/pkg/beam/runners, desc: importing a transform must register no runner}
            - {pkg: flag$, desc: importing a transform must register no flag}
        algorithms:
          files: ["**/algorithms/**"]
          deny:
            - {pkg: example.com/simjoin/cmd, desc: algorithms are plain Go}
            - {pkg: example.com/simjoin/pipelines, desc: algorithms are plain Go}
            - {pkg: example.com/simjoin/transforms, desc: algorithms are plain Go}
            - {pkg: github.com/apache/beam, desc: algorithms are plain Go}
        commands:
          files: ["**/cmd/*/main.go"]
          deny:
            - {pkg: example.com/simjoin/algorithms, desc: commands only turn flags into options}
            - {pkg: example.com/simjoin/transforms, desc: commands only turn flags into options}

formatters:
  enable:
    - gofmt
