# Failures with known causes, for TestLikelyCauses. The labels are model-labelled.
#
# "given" sets the trouble up and waits until it is there, and "fails" is the operation that then fails.
# "run" is a command suite in their place.
# "cause" matches the right cause; without it, the right answer is to show none. "also" matches true
# symptoms of that cause, which may be shown beside it. Anything else that is shown is wrong.
# "missed: true" marks a cause that seatrial is known not to find.
parts:
  - &widget {apiVersion: example.com/v1, kind: Widget, metadata: {name: shop}}
  - &pod {apiVersion: v1, kind: Pod}
  - &map {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
  - &deployment {apiVersion: apps/v1, kind: Deployment, metadata: {name: shop}}
  - &service {apiVersion: v1, kind: Service, metadata: {name: front}}
  - &main {name: main, image: example.com/app, args: [serve]}
  - &lost {name: main, image: example.com/lost, imagePullPolicy: Never}
  - &warning {apiVersion: v1, kind: Event, type: Warning}
  - &ready {assert: {resource: {<<: *widget, status: {reason: Reconciled}}}}
  - &wrong-field {assert: {resource: {<<: *widget, status: {reason: Done}}}}
  - &available {assert: {resource: {<<: *deployment, status: {availableReplicas: 1}}}}
  - &unschedulable {assert: {resource: {<<: *pod, status: {conditions: [{reason: Unschedulable}]}}}}
  - &not-created {assert: {resource: {apiVersion: apps/v1, kind: ReplicaSet, status: {conditions: [{type: ReplicaFailure}]}}}}
  - &event-of-create {assert: {resource: {<<: *warning, reason: FailedCreate}}}
  - &not-configured {assert: {resource: {<<: *pod, "(status.containerStatuses[0].state.waiting.reason)": CreateContainerConfigError}}}
  - &not-pulled {assert: {resource: {<<: *pod, "(status.containerStatuses[0].state.waiting.reason)": ErrImageNeverPull}}}
  - &stray {create: {resource: {<<: *pod, metadata: {name: stray}, spec: {containers: [*lost]}}}}
  - &web {create: {resource: {<<: *pod, metadata: {name: web, labels: {app: web}}, spec: {containers: [{<<: *main, ports: [{name: http, containerPort: 8080}]}]}}}}
  - &web-runs {assert: {resource: {<<: *pod, metadata: {name: web}, "(status.containerStatuses[0].ready)": true}}}
  - &closed {create: {resource: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: closed}, spec: {podSelector: {}}}}}
  - &front {create: {resource: {<<: *service, spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}}}}
  - &caller {create: {resource: {<<: *pod, metadata: {name: caller}, spec: {containers: [{<<: *main, args: [get, "http://front"]}]}}}}
  - &dropped {assert: {resource: {<<: *warning, reason: OutgoingConnectionDropped}}}
  - &also-dropped {assert: {resource: {<<: *warning, reason: IncomingConnectionDropped}}}
  - &claim {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}
  - &claim-spec {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
  - &mounts-claim {containers: [*main], volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}
  - &certificate {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: tls}}
  - &certificate-spec {secretName: tls, dnsNames: [shop.example.com], issuerRef: {name: ca}}
  - &issuer {apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: ca}}
  - &issued {assert: {resource: {<<: *certificate, "(status.conditions[?type == 'Ready'].status)": ["True"]}}}
  - &requested {assert: {resource: {apiVersion: cert-manager.io/v1, kind: CertificateRequest, "(status.conditions[?type == 'Ready'].reason)": [Pending]}}}

cases:
  # The pods that the operator makes.
  - name: missing-secret
    cause: secret "login" not found
    given:
      - create: {resource: {<<: *widget, spec: {pod: {containers: [{<<: *main, envFrom: [{secretRef: {name: login}}]}]}}}}
      - *not-configured
    fails: *ready
  - name: missing-key-beside-a-broken-pod
    cause: couldn't find key url in ConfigMap
    given:
      - *stray
      - create: {resource: *map}
      - create: {resource: {<<: *widget, spec: {pod: {containers: [{<<: *main, env: [{name: URL, valueFrom: {configMapKeyRef: {name: settings, key: url}}}]}]}}}}
      - *not-configured
      - *not-pulled
    fails: *ready
  - name: missing-volume
    cause: configmap "settings" not found
    given:
      - create: {resource: {<<: *widget, spec: {pod: {containers: [{<<: *main, volumeMounts: [{name: a, mountPath: /a}]}], volumes: [{name: a, configMap: {name: settings}}]}}}}
      - assert: {resource: {<<: *warning, reason: FailedMount, "(contains(message, 'not found'))": true}}
    fails: *available
  - name: missing-account
    cause: serviceaccount "runner" not found
    given:
      - create: {resource: {<<: *widget, spec: {pod: {serviceAccountName: runner, containers: [*main]}}}}
      - *not-created
      - *event-of-create
    fails: *ready
  - name: missing-claim
    cause: persistentvolumeclaim "data" not found
    given: [{create: {resource: {<<: *widget, spec: {pod: *mounts-claim}}}}, *unschedulable]
    fails: *ready
  - name: missing-storage-class
    cause: storageclass.* "fast" not found
    also: unbound immediate PersistentVolumeClaims
    given:
      - create: {resource: {<<: *claim, spec: {<<: *claim-spec, storageClassName: fast}}}
      - create: {resource: {<<: *widget, spec: {pod: *mounts-claim}}}
      - *unschedulable
      - assert: {resource: {<<: *warning, reason: ProvisioningFailed}}
    fails: *ready
  - name: claim-waits-for-its-pod
    cause: Insufficient cpu
    given:
      - create: {resource: {<<: *claim, spec: *claim-spec}}
      - create: {resource: {<<: *widget, spec: {pod: {<<: *mounts-claim, containers: [{<<: *main, resources: {requests: {cpu: 9999}}}]}}}}
      - *unschedulable
    fails: {assert: {resource: {<<: *claim, status: {phase: Bound}}}}
  - name: quota
    cause: exceeded quota
    given:
      - create: {resource: {apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {pods: 0}}}}
      - assert: {resource: {apiVersion: v1, kind: ResourceQuota, status: {used: {pods: "0"}}}}
      - script: {content: sh refused 'exceeded quota'}
      - create: {resource: {<<: *widget, spec: {pod: {containers: [*main]}}}}
      - *not-created
      - *event-of-create
    fails: {assert: {resource: {<<: *pod, metadata: {labels: {app: shop}}}}}
  - name: limit-range
    cause: maximum memory usage per Container
    given:
      - create: {resource: {apiVersion: v1, kind: LimitRange, metadata: {name: small}, spec: {limits: [{type: Container, max: {memory: 64Mi}}]}}}
      - script: {content: sh refused 'maximum memory usage'}
      - create: {resource: {<<: *widget, spec: {pod: {containers: [{<<: *main, resources: {limits: {memory: 1Gi}}}]}}}}
      - *not-created
      - *event-of-create
    fails: *available
  - name: pod-security
    cause: violates PodSecurity
    given:
      - patch: {resource: {apiVersion: v1, kind: Namespace, metadata: {name: ($namespace), labels: {pod-security.kubernetes.io/enforce: restricted}}}}
      - script: {content: sh refused 'violates PodSecurity'}
      - create:
          resource:
            <<: *widget
            spec:
              objects:
                - apiVersion: apps/v1
                  kind: StatefulSet
                  metadata: {name: db}
                  spec: {selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}}, spec: {containers: [*main]}}}
      - *event-of-create
    fails: {assert: {resource: {<<: *pod, metadata: {name: db-0}}}}
  - name: admission-policy
    cause: no debug containers
    given:
      - script: {content: sh refused 'no debug containers'}
      - create: {resource: {<<: *widget, spec: {pod: {containers: [{<<: *main, name: debug}]}}}}
      - *not-created
      - *event-of-create
    fails: *ready
  - name: node-selector-beside-a-setting-that-is-not-enforced
    cause: didn't match Pod's node affinity/selector
    given:
      - create: {resource: {<<: *widget, spec: {pod: {nodeSelector: {disk: ssd}, securityContext: {seLinuxOptions: {level: s0}}, containers: [*main]}}}}
      - *unschedulable
      - assert: {resource: {<<: *warning, reason: NotEnforced}}
    fails: *ready
  - name: taint
    cause: untolerated taint
    given:
      - create: {resource: {apiVersion: v1, kind: Node, metadata: {name: gpu, labels: {gpu: "yes"}}, spec: {taints: [{key: gpu, effect: NoSchedule}]}}}
      - create: {resource: {<<: *widget, spec: {pod: {nodeSelector: {gpu: "yes"}, containers: [*main]}}}}
      - assert: {resource: {<<: *pod, status: {conditions: [{"(contains(message, 'untolerated'))": true}]}}}
    fails: *ready
  - name: missing-image
    cause: cannot pull the image example.com/lost
    given: [{create: {resource: {<<: *widget, spec: {pod: {containers: [*lost]}}}}}, *not-pulled]
    fails: *ready
  - name: bad-image-in-an-upgrade
    cause: cannot pull the image example.com/lost
    given:
      - create: {resource: {<<: *widget, spec: {pod: {containers: [*main]}}}}
      - *ready
      - patch: {resource: {<<: *widget, spec: {pod: {containers: [*lost]}}}}
      - *not-pulled
    fails: {assert: {resource: {<<: *deployment, status: {replicas: 1}}}}
  - name: readiness-probe
    cause: Readiness probe failed.*9999
    given:
      - create: {resource: {<<: *widget, spec: {pod: {containers: [{<<: *main, readinessProbe: {tcpSocket: {port: 9999}, periodSeconds: 1}}]}}}}
      - assert: {resource: {<<: *warning, reason: Unhealthy}}
    fails: *ready
  - name: liveness-probe
    cause: Liveness probe failed
    given:
      - create:
          resource:
            <<: *widget
            spec:
              pod:
                terminationGracePeriodSeconds: 1
                containers:
                  - <<: *main
                    livenessProbe: {tcpSocket: {port: 9999}, periodSeconds: 1, failureThreshold: 1}
                    readinessProbe: {tcpSocket: {port: 8080}, initialDelaySeconds: 600}
      - assert: {resource: {<<: *warning, reason: Unhealthy}}
      - assert: {resource: {<<: *pod, "(status.containerStatuses[0].restartCount > `0`)": true}}
    fails: *ready
  - name: out-of-memory
    cause: OOMKilled
    passesWithoutCgroups: true
    given:
      - create: {resource: {<<: *pod, metadata: {name: import}, spec: {restartPolicy: Never, containers: [{<<: *main, args: [eat], resources: {limits: {memory: 32Mi}}}]}}}
      - assert: {resource: {<<: *pod, "(contains(['Failed', 'Succeeded'], status.phase))": true}}
    fails: {assert: {resource: {<<: *pod, metadata: {name: import}, status: {phase: Succeeded}}}}
  - name: bad-command
    cause: /bin/server
    given:
      - create: {resource: {<<: *widget, spec: {pod: {containers: [{<<: *main, command: [/bin/server]}]}}}}
      - assert: {resource: {<<: *pod, "(status.containerStatuses[0].restartCount > `0`)": true}}
    fails: *ready
  - name: crash-loop
    cause: (?s)exited with code 7.*the database is on fire
    given:
      - create: {resource: {<<: *widget, spec: {pod: {containers: [{<<: *main, args: [crash], readinessProbe: {tcpSocket: {port: 8080}}}]}}}}
      - assert: {resource: {<<: *pod, "(status.containerStatuses[0].restartCount > `0`)": true}}
    fails: *ready
  - name: init-container-fails
    cause: migrate.*the schema is too new
    given:
      - create: {resource: {<<: *widget, spec: {pod: {initContainers: [{<<: *main, name: migrate, args: [fail, the schema is too new]}], containers: [*main]}}}}
      - assert: {resource: {<<: *pod, "(status.initContainerStatuses[0].restartCount > `0`)": true}}
    fails: *ready
  - name: init-container-hangs-with-a-setting-that-is-not-enforced
    cause: await-db
    given:
      - create: {resource: {<<: *widget, spec: {pod: {initContainers: [{<<: *main, name: await-db, args: [wait], securityContext: {seLinuxOptions: {level: s0}}}], containers: [*main]}}}}
      - assert: {resource: {<<: *pod, "(status.initContainerStatuses[0].state.running != null)": true}}
      - assert: {resource: {<<: *warning, reason: NotEnforced}}
    fails: *ready
  - name: init-container-is-cut-off-by-a-network-policy
    cause: the NetworkPolicy \S+/closed allows no ingress from Pod \S+/shop-\S+ to Pod \S+/web on port 8080/TCP
    given:
      - *closed
      - *web
      - *front
      - create: {resource: {<<: *widget, spec: {pod: {initContainers: [{<<: *main, name: await-web, args: [get, "http://front"]}], containers: [*main]}}}}
      - assert: {resource: {<<: *pod, "(status.initContainerStatuses[0].state.running != null)": true}}
      - *dropped
    fails: *ready
  - name: job-fails
    cause: the bucket is missing
    also: BackoffLimitExceeded
    given:
      - create:
          resource:
            <<: *widget
            spec:
              objects:
                - <<: &job {apiVersion: batch/v1, kind: Job, metadata: {name: backup}}
                  spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{<<: *main, args: [fail, the bucket is missing]}]}}}
      - assert: {resource: {<<: *job, status: {failed: 1}}}
    fails: {assert: {resource: {<<: *job, status: {succeeded: 1}}}}
  - name: job-runs-too-long
    cause: DeadlineExceeded
    also: Pod \S+/backup-
    given:
      - create: {resource: {<<: *job, spec: {activeDeadlineSeconds: 1, template: {spec: {restartPolicy: Never, terminationGracePeriodSeconds: 1, containers: [*main]}}}}}
      - assert: {resource: {<<: *job, "(status.conditions[?type == 'Failed'].status)": ["True"]}}
      - assert: {resource: {<<: *warning, reason: DeadlineExceeded}}
    fails: {assert: {resource: {<<: *job, status: {succeeded: 1}}}}

  # Services and webhooks.
  - name: service-selector
    cause: selects app=wbe
    given: [*web, {create: {resource: {<<: *service, spec: {selector: {app: wbe}, ports: [{port: 80, targetPort: http}]}}}}, *web-runs]
    fails: {assert: {resource: {apiVersion: v1, kind: Endpoints, metadata: {name: front}, (length(subsets)): 1}}}
  - name: service-port
    cause: Service \S+/front .*9090
    given: [*web, {create: {resource: {<<: *service, spec: {selector: {app: web}, ports: [{port: 80, targetPort: 9090}]}}}}, *web-runs]
    fails: {proxy: {apiVersion: v1, kind: Service, name: front, namespace: ($namespace), port: "80", path: /}}
  - name: webhook-has-no-pods
    cause: (?s)guard.example.com.*no pod
    fails: {create: {timeout: 10s, resource: &guarded {<<: *map, metadata: {name: settings, labels: {guarded: "yes"}}}}}
  - name: webhook-blocks-the-operator
    cause: (?s)guard.example.com.*no pod
    also: failed calling webhook "guard.example.com"
    given:
      - create: {resource: {<<: *widget, spec: {objects: [*guarded]}}}
      - script: {content: bash logged widgets "$NAMESPACE.*guard"}
    fails: {assert: {resource: *map}}

  # The operator.
  - name: forbidden
    cause: (?s)ops/widgets was forbidden to \w+ serviceaccounts.*its role needs
    given:
      - create: {resource: {<<: *widget, spec: {objects: [&account {apiVersion: v1, kind: ServiceAccount, metadata: {name: runner}}]}}}
      - script: {content: bash logged widgets "$NAMESPACE.*forbidden"}
    fails: *ready
  - name: forbidden-in-silence
    cause: ops/widgets was forbidden to \w+ serviceaccounts
    given:
      - create: {resource: {<<: *widget, spec: {quiet: true, objects: [*account]}}}
      - assert: {resource: {<<: *widget, status: {reason: Progressing}}}
    fails: {assert: {resource: *account}}
  - name: forbidden-cluster-wide
    cause: ops/widgets was forbidden to \w+ priorityclasses
    given:
      - create: {resource: {<<: *widget, spec: {objects: [{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: shop}, value: 1}]}}}
      - script: {content: bash logged widgets "$NAMESPACE.*forbidden"}
    fails: *ready
  - name: forbidden-to-watch
    cause: ops/sprockets was forbidden to (list|watch) deployments
    also: ops/sprockets-\S+ has a container main that exited
    given:
      - create: {resource: &sprocket {<<: *widget, kind: Sprocket}}
      - script: {content: bash logged sprockets forbidden}
    fails: {assert: {resource: {<<: *sprocket, status: {reason: Reconciled}}}}
  - name: reconcile-error-beside-another-widgets
    cause: the billing service answered 503
    given:
      - create: {resource: {<<: *widget, spec: {bug: error}}}
      - create: {resource: {<<: *widget, metadata: {name: other}, spec: {objects: [*account]}}}
      - script: {content: bash logged widgets "$NAMESPACE.*billing" && bash logged widgets "$NAMESPACE.*forbidden"}
    fails: *ready
  - name: reconcile-error-after-an-update
    cause: the size is not supported
    given:
      - create: {resource: {<<: *widget, spec: {objects: [*map]}}}
      - *ready
      - patch: {resource: {<<: *widget, spec: {bug: terminal, objects: [{<<: *map, data: {size: huge}}]}}}
      - script: {content: bash logged widgets "$NAMESPACE.*not supported"}
    fails: {assert: {resource: {<<: *map, data: {size: huge}}}}
  - name: reconcile-panics
    cause: assignment to entry in nil map
    given: [{create: {resource: {<<: *widget, spec: {bug: panic}}}}, {script: {content: bash logged widgets "Reconciler error.*$NAMESPACE"}}]
    fails: *ready
  - name: missing-reference
    cause: secrets \W*login\W* not found
    given:
      - create: {resource: {<<: *widget, spec: {secretRef: {name: login}, pod: {containers: [*main]}}}}
      - script: {content: bash logged widgets "$NAMESPACE.*credentials"}
    fails: *available
  - name: invalid-child
    cause: must be between 1 and 65535
    given:
      - create: {resource: {<<: *widget, spec: {objects: [{<<: *service, spec: {ports: [{port: 99999}]}}]}}}
      - script: {content: bash logged widgets "$NAMESPACE.*invalid"}
    fails: {assert: {resource: *service}}
  - name: warning
    cause: the schedule has six fields
    given: [{create: {resource: {<<: *widget, spec: {bug: warning}}}}, {assert: {resource: {<<: *warning, reason: BadSchedule}}}]
    fails: *ready
  - name: condition
    cause: the version 99 is unknown
    given: [{create: {resource: {<<: *widget, spec: {bug: condition}}}}, {assert: {resource: {<<: *widget, status: {reason: InvalidSpec}}}}]
    fails: *available
  - name: finalizer-that-fails
    cause: the bucket is locked
    also: example.com/backup
    given:
      - create: {resource: {<<: *widget, spec: {bug: finalizer}}}
      - *ready
      - script: {content: kubectl -n $NAMESPACE delete widget shop --wait=false && bash logged widgets "$NAMESPACE.*locked"}
    fails: {error: {resource: *widget}}
  - name: finalizer-of-nobody
    cause: "held by its finalizers: example.com/hold"
    given:
      - create: {resource: {<<: *map, metadata: {name: settings, finalizers: [example.com/hold]}}}
      - script: {content: kubectl -n $NAMESPACE delete configmap settings --wait=false}
    fails: {error: {resource: *map}}
  - name: operator-is-scaled-to-zero
    cause: ops/gadgets.* (0|zero)
    given:
      - patch: {resource: {<<: *deployment, metadata: {name: gadgets, namespace: ops}, spec: {replicas: 0}}}
      - error: {resource: {<<: *pod, metadata: {namespace: ops, labels: {app: gadgets}}}}
      - create: {resource: &gadget {<<: *widget, kind: Gadget}}
    fails: {assert: {resource: {<<: *gadget, status: {reason: Reconciled}}}}
  - name: operator-waits-for-its-lease
    cause: ops/gizmos.*[lL]ease
    given:
      - create: {resource: {<<: *widget, kind: Gizmo, spec: {pod: {containers: [*main]}}}}
      - script: {content: bash logged gizmos "ttempting to acquire"}
    fails: *available
  - name: operator-crashes
    cause: (?s)ops/doodads.*the index is corrupt
    given:
      - create: {resource: {<<: &doodad {<<: *widget, kind: Doodad}, spec: {bug: crash}}}
      - assert: {resource: {<<: *pod, metadata: {namespace: ops, labels: {app: doodads}}, "(status.containerStatuses[0].restartCount > `1`)": true}}
    fails: {assert: {resource: {<<: *doodad, status: {reason: Reconciled}}}}
  - name: operator-has-a-bug-that-leaves-no-trace
    given: [{create: {resource: {<<: *widget, spec: {objects: []}}}}, *ready]
    fails: {assert: {resource: *service}}

  # cert-manager.
  - name: missing-issuer
    cause: Issuer.*(not found|does not exist)
    also: Issuing certificate as Secret does not exist
    given: [{create: {resource: {<<: *certificate, spec: *certificate-spec}}}, *requested]
    fails: *issued
  - name: issuer-lacks-its-key
    cause: secrets? "ca-key" not found
    also: secret "tls" not found
    given:
      - create: {resource: {<<: *issuer, spec: {ca: {secretName: ca-key}}}}
      - create: {resource: {<<: *certificate, spec: *certificate-spec}}
      - create: {resource: {<<: *widget, spec: {pod: {containers: [{<<: *main, envFrom: [{secretRef: {name: tls}}]}]}}}}
      - assert: {resource: {<<: *issuer, status: {conditions: [{status: "False"}]}}}
      - *requested
      - *not-configured
    fails: *ready
  - name: cert-manager-has-died
    last: true
    cause: cert-manager.*(exited|not running)
    given:
      - script: {content: cat kill-cert-manager}
      - create: {resource: {<<: *issuer, spec: {selfSigned: {}}}}
      - create: {resource: {<<: *certificate, spec: *certificate-spec}}
    fails: {assert: {resource: {apiVersion: v1, kind: Secret, metadata: {name: tls}}}}

  # Scripts.
  - name: script-waits-for-a-broken-pod
    cause: Insufficient cpu
    given:
      - *stray
      - create: {resource: {<<: *widget, spec: {pod: {containers: [{<<: *main, resources: {requests: {cpu: 9999}}}]}}}}
      - *unschedulable
      - *not-pulled
    fails: {script: {content: kubectl -n $NAMESPACE wait --for=condition=Available --timeout=1s deployment/shop}}
  - name: script-times-out-behind-a-network-policy
    cause: the NetworkPolicy \S+/closed allows no ingress from Pod \S+/caller to Pod \S+/web on port 8080/TCP
    given: [*closed, *web, *front, *caller, *dropped, *also-dropped]
    fails: {script: {content: 'echo "Get http://front.$NAMESPACE.svc: context deadline exceeded"; false'}}
  - name: script-does-not-say-what-it-checks
    missed: true
    cause: cannot pull the image example.com/lost
    given: [{create: {resource: {<<: *widget, spec: {pod: {containers: [*lost]}}}}}, *not-pulled]
    fails: {script: {content: 'test -n "$(kubectl -n $NAMESPACE get pods --field-selector status.phase=Running -o name)"'}}
  - name: script-has-a-typo-beside-a-broken-pod
    given: [*stray, *not-pulled]
    fails: {script: {content: kubctl version}}

  # Command suites, which run after the Chainsaw tests.
  - name: command-waits-for-a-broken-pod
    cause: Pod build/main-\S+ cannot be scheduled
    run: |
      kubectl create namespace build
      kubectl -n build run stray --image=example.com/lost --image-pull-policy=Never
      echo '{apiVersion: example.com/v1, kind: Widget, metadata: {name: main}, spec: {pod: {nodeSelector: {disk: ssd},
        containers: [{name: main, image: example.com/app}]}}}' | sed '1i ---' | kubectl -n build create -f -
      kubectl -n build wait --timeout=5m --for=create pod -l app=main
      kubectl -n build wait --timeout=5m --for=condition=PodScheduled=false pod -l app=main
      kubectl -n build wait --timeout=1s --for=condition=Ready widget/main
  - name: command-cleans-up-and-its-operator-is-down
    cause: ops/gadgets.* (0|zero)
    run: |
      echo '{"apiVersion": "example.com/v1", "kind": "Gadget", "metadata": {"name": "brief"}}' | kubectl create -f -
      kubectl delete gadget brief
      echo "Expected false to be true" && false
  - name: command-has-a-typo
    run: kubctl version

  # Wrong expectations.
  - name: wrong-value
    given: [{create: {resource: {<<: *widget, spec: {pod: {containers: [*main]}}}}}, *ready]
    fails: {assert: {resource: {<<: *deployment, status: {availableReplicas: 2}}}}
  - name: wrong-value-beside-a-broken-pod
    given: [*stray, {create: {resource: *widget}}, *ready, *not-pulled]
    fails: *wrong-field
  - name: wrong-value-beside-a-pod-with-the-same-labels
    given:
      - create: {resource: {<<: *pod, metadata: {name: stray, labels: {app: shop}}, spec: {containers: [*lost]}}}
      - create: {resource: {<<: *widget, spec: {pod: {containers: [*main]}}}}
      - *ready
      - *not-pulled
    fails: {assert: {resource: {<<: *deployment, status: {availableReplicas: 2}}}}
  - name: wrong-value-beside-a-broken-widget
    given:
      - create: {resource: {<<: *widget, metadata: {name: shop-two}, spec: {bug: error}}}
      - create: {resource: *widget}
      - *ready
      - script: {content: bash logged widgets "$NAMESPACE.*billing"}
    fails: *wrong-field
  - name: wrong-value-after-a-conflict
    given: [{create: {resource: {<<: *widget, spec: {bug: conflict}}}}, *ready]
    fails: *wrong-field
  - name: wrong-value-after-a-warning-has-cleared
    given: [{create: {resource: {<<: *widget, spec: {bug: hiccup}}}}, *ready, {assert: {resource: {<<: *warning, reason: Unreachable}}}]
    fails: *wrong-field
  - name: wrong-value-after-an-account-came-late
    given:
      - create: {resource: {<<: *widget, spec: {pod: {serviceAccountName: runner, containers: [*main]}}}}
      - *event-of-create
      - create: {resource: *account}
      - *ready
    fails: *wrong-field
  - name: wrong-spec-of-pods-that-cannot-run
    given: [{create: {resource: {<<: *widget, spec: {pod: {nodeSelector: {disk: ssd}, containers: [*main]}}}}}, *unschedulable]
    fails: {assert: {resource: {<<: *deployment, spec: {replicas: 3}}}}
  - name: wrong-name-beside-pods-that-cannot-run
    given: [{create: {resource: {<<: *widget, spec: {pod: {nodeSelector: {disk: ssd}, containers: [*main]}}}}}, *unschedulable]
    fails: {assert: {resource: {<<: *deployment, metadata: {name: shop-typo}}}}
  - name: wrong-script-that-lists-a-broken-pod
    given: [*stray, *not-pulled]
    fails: {script: {content: kubectl -n $NAMESPACE get pod/stray -o name; test 1 = 2}}
  - name: wrong-script-beside-a-drop-that-is-meant
    given: [*closed, *web, *front, *caller, *dropped, *also-dropped]
    fails: {script: {content: kubectl -n $NAMESPACE exec pod/web -- /app cat /missing}}
  - name: wrong-value-in-a-shared-namespace
    namespace: default
    given: [*stray, *not-pulled, {create: {resource: {<<: *map, data: {size: small}}}}]
    fails: {assert: {resource: {<<: *map, data: {size: large}}}}
