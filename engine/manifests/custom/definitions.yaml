# Which pods the objects of each kind make. Each entry of `definitions` is the `spec` of a WorkloadDefinition, as
# docs/operators.md describes it. `plural` and `versions` say where `--cluster` finds the objects, of which it keeps
# only the fields that a path here names. Defaults are those of an operator that is installed with its own.

parts:
  - &job_pods {$min: [{$first: [$job.parallelism, 1]}, $job.completions]}
  - &no_pods {podSets: []}

definitions:
  # kubernetes.io/docs/concepts/workloads/controllers/cron-jobs. One run counts at the peak.
  - group: batch
    kind: CronJob
    plural: cronjobs
    versions: [v1]
    let: {job: $.spec.jobTemplate.spec}
    stopped: {$any: [$.spec.suspend, $job.suspend]}
    podSets:
      - {minReplicas: 0, maxReplicas: 1, podsPerReplica: *job_pods, runsToCompletion: true, scheduled: true,
         template: $.spec.jobTemplate.spec.template}

  # kedacore/keda 8b4f083: apis/keda/v1alpha1/scaledjob_types.go
  - group: keda.sh
    kind: ScaledJob
    plural: scaledjobs
    versions: [v1alpha1]
    let: {job: $.spec.jobTargetRef}
    stopped: $.metadata.annotations.autoscaling\.keda\.sh/paused
    podSets:
      - minReplicas: {$min: [{$first: [$.spec.minReplicaCount, 0]}, $.spec.maxReplicaCount]}
        maxReplicas: {$first: [$.spec.maxReplicaCount, {$sum: [100, $.spec.minReplicaCount]}]}
        podsPerReplica: *job_pods
        runsToCompletion: true
        labels: {scaledjob.keda.sh/name: $.metadata.name}
        template: $.spec.jobTargetRef.template

  # argoproj/argo-rollouts 9f8d111: pkg/apis/rollouts/v1alpha1/types.go, docs/migrating.md
  - group: argoproj.io
    kind: Rollout
    plural: rollouts
    versions: [v1alpha1]
    podSets:
      - {replicas: $.spec.replicas, selector: $.spec.selector, template: $.spec.template, workloadRef: $.spec.workloadRef}

  # prometheus-operator/prometheus-operator 6adcebc: statefulset.go in pkg/prometheus/server, pkg/alertmanager and
  # pkg/thanos, and cmd/operator/main.go for the reloader. An autoscaler sets the shards of a Prometheus.
  - &prometheus
    group: monitoring.coreos.com
    kind: Prometheus
    plural: prometheuses
    versions: [v1]
    let: {app: prometheus, main: prometheus}
    podSets:
      - &prometheus_pods
        let: &prometheus_containers
          resources: $.spec.resources
          reloader: &reloader [{name: config-reloader, resources: {requests: {cpu: 10m, memory: 50Mi}}}]
        replicas: {$max: [$.spec.shards, 1]}
        podsPerReplica: $.spec.replicas
        labels:
          app.kubernetes.io/name: $app
          app.kubernetes.io/instance: $.metadata.name
          app.kubernetes.io/managed-by: prometheus-operator
          operator.prometheus.io/name: $.metadata.name
          prometheus: {$if: [{$in: [$app, prometheus]}, $.metadata.name]}
        template: &monitoring_template
          metadata: {labels: $.spec.podMetadata.labels, annotations: $.spec.podMetadata.annotations}
          spec:
            containers:
              $merge:
                - [{name: $main, resources: $resources}]
                - $reloader
                - {$if: [$.spec.thanos, [{name: thanos-sidecar, resources: $.spec.thanos.resources}]]}
                - $.spec.containers
            initContainers: $.spec.initContainers
            affinity: $.spec.affinity
            nodeSelector: $.spec.nodeSelector
            tolerations: $.spec.tolerations
            topologySpreadConstraints: $.spec.topologySpreadConstraints
            priorityClassName: $.spec.priorityClassName
            hostNetwork: $.spec.hostNetwork
            volumes: $.spec.volumes
        volumeClaimTemplates: &monitoring_claims
          - $if:
              - {$if: [{$not: [$.spec.storage.emptyDir]}, $.spec.storage.volumeClaimTemplate]}
              - metadata: {name: db}
                spec: {$merge: [{accessModes: [ReadWriteOnce]}, $.spec.storage.volumeClaimTemplate.spec]}
  - <<: *prometheus
    kind: PrometheusAgent
    plural: prometheusagents
    versions: [v1alpha1]
    let: {app: prometheus-agent, main: prometheus}
    podSets:
      - {<<: *prometheus_pods, perNode: {$in: [$.spec.mode, DaemonSet]}}
  - group: monitoring.coreos.com
    kind: Alertmanager
    plural: alertmanagers
    versions: [v1]
    let: {main: alertmanager, reloader: *reloader}
    podSets: &alertmanager_pods
      - let: {resources: {$merge: [{requests: {memory: 200Mi}}, $.spec.resources]}}
        replicas: $.spec.replicas
        labels:
          $merge:
            - app.kubernetes.io/name: $main
              app.kubernetes.io/instance: $.metadata.name
              app.kubernetes.io/managed-by: prometheus-operator
            - $entry: [$main, $.metadata.name]
        template: *monitoring_template
        volumeClaimTemplates: *monitoring_claims
  - group: monitoring.coreos.com
    kind: ThanosRuler
    plural: thanosrulers
    versions: [v1]
    let: {main: thanos-ruler, reloader: *reloader}
    podSets: *alertmanager_pods

  # cloudnative-pg/cloudnative-pg a95a534: pkg/specs/pods.go, pkg/specs/pgbouncer/deployments.go
  - group: postgresql.cnpg.io
    kind: Cluster
    plural: clusters
    versions: [v1]
    let:
      rules: $.spec.affinity
      labels: {cnpg.io/cluster: $.metadata.name, cnpg.io/podRole: instance}
      apart: {labelSelector: {matchLabels: $labels}, topologyKey: {$first: [$rules.topologyKey, kubernetes.io/hostname]}}
    stopped: {$in: [$.metadata.annotations.cnpg\.io/hibernation, "on"]}
    podSets:
      - replicas: $.spec.instances
        labels: $labels
        template:
          metadata: {labels: $.spec.inheritedMetadata.labels, annotations: $.spec.inheritedMetadata.annotations}
          spec:
            containers: [{name: postgres, resources: $.spec.resources}]
            nodeSelector: $rules.nodeSelector
            tolerations: $rules.tolerations
            topologySpreadConstraints: $.spec.topologySpreadConstraints
            priorityClassName: $.spec.priorityClassName
            affinity:
              nodeAffinity: $rules.nodeAffinity
              podAffinity: $rules.additionalPodAffinity
              podAntiAffinity:
                $merge:
                  - $if:
                      - {$first: [$rules.enablePodAntiAffinity, true]}
                      - $if:
                          - {$in: [$rules.podAntiAffinityType, required]}
                          - requiredDuringSchedulingIgnoredDuringExecution: [$apart]
                          - preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, podAffinityTerm: $apart}]
                  - $rules.additionalPodAntiAffinity
        volumeClaimTemplates:
          - metadata: {name: pgdata}
            spec:
              accessModes: [ReadWriteOnce]
              storageClassName: {$first: [$.spec.storage.storageClass, $.spec.storage.pvcTemplate.storageClassName]}
              resources: {requests: {storage: $.spec.storage.size}}
          - $if:
              - $.spec.walStorage
              - metadata: {name: pg-wal}
                spec:
                  accessModes: [ReadWriteOnce]
                  storageClassName: $.spec.walStorage.storageClass
                  resources: {requests: {storage: $.spec.walStorage.size}}
  - group: postgresql.cnpg.io
    kind: Pooler
    plural: poolers
    versions: [v1]
    podSets:
      - replicas: $.spec.instances
        labels: {cnpg.io/poolerName: $.metadata.name}
        template: {$merge: [{spec: {containers: [{name: pgbouncer}]}}, $.spec.template]}

  # strimzi/strimzi-kafka-operator 8541da1, and 0.45.0 for ZooKeeper and for brokers without a pool: the classes in
  # api/src/main/java/io/strimzi/api/kafka/model, and KafkaPool.java of the cluster operator.
  - group: kafka.strimzi.io
    kind: Kafka
    plural: kafkas
    versions: &strimzi_versions [v1, v1beta2]
    let:
      pooled: {$in: [$.metadata.annotations.strimzi\.io/node-pools, enabled]}
      operators: $.spec.entityOperator
    podSets:
      - forEach:
          kafka: {$if: [{$if: [{$not: [$pooled]}, $.spec.kafka.replicas]}, $.spec.kafka]}
          zookeeper: $.spec.zookeeper
          cruise-control: $.spec.cruiseControl
          kafka-exporter: $.spec.kafkaExporter
          entity-operator: {$if: [{$any: [$operators.topicOperator, $operators.userOperator]}, $operators]}
        let:
          pod: $item.template.pod
          storage: $item.storage
          containers:
            $if:
              - {$in: [$key, entity-operator]}
              - - {$if: [$item.topicOperator, {name: topic-operator, resources: $item.topicOperator.resources}]}
                - {$if: [$item.userOperator, {name: user-operator, resources: $item.userOperator.resources}]}
              - [{name: $key, resources: $item.resources}]
        replicas: {$first: [$item.replicas, 1]}
        labels:
          strimzi.io/cluster: $.metadata.name
          strimzi.io/kind: Kafka
          strimzi.io/name: {$join: [$.metadata.name, "-", $key]}
        template: &strimzi_template
          metadata: {labels: $pod.metadata.labels, annotations: $pod.metadata.annotations}
          spec:
            containers: $containers
            affinity: $pod.affinity
            tolerations: $pod.tolerations
            topologySpreadConstraints: $pod.topologySpreadConstraints
            priorityClassName: $pod.priorityClassName
        volumeClaimTemplates: &strimzi_claims
          - $if:
              - {$any: [{$in: [$storage.type, persistent-claim]}, "$storage.volumes[type=persistent-claim]"]}
              - metadata: {name: data}
                spec:
                  accessModes: [ReadWriteOnce]
                  storageClassName: {$first: [$storage.class, "$storage.volumes[type=persistent-claim].class"]}
  - group: kafka.strimzi.io
    kind: KafkaNodePool
    plural: kafkanodepools
    versions: *strimzi_versions
    let:
      cluster: $.metadata.labels.strimzi\.io/cluster
      kafka: {$object: [Kafka.kafka.strimzi.io, $cluster]}
      pod: {$first: [$.spec.template.pod, $kafka.spec.kafka.template.pod]}
      containers: [{name: kafka, resources: {$first: [$.spec.resources, $kafka.spec.kafka.resources]}}]
      storage: $.spec.storage
    podSets:
      - replicas: $.spec.replicas
        labels:
          strimzi.io/cluster: $cluster
          strimzi.io/kind: Kafka
          strimzi.io/name: {$join: [$cluster, -kafka]}
          strimzi.io/pool-name: $.metadata.name
        template: *strimzi_template
        volumeClaimTemplates: *strimzi_claims
  - &kafka_connect
    group: kafka.strimzi.io
    kind: KafkaConnect
    plural: kafkaconnects
    versions: *strimzi_versions
    let: {kind: KafkaConnect, replicas: 3}
    podSets:
      - let: {pod: $.spec.template.pod, containers: [{name: main, resources: $.spec.resources}]}
        replicas: {$first: [$.spec.replicas, $replicas]}
        labels: {strimzi.io/cluster: $.metadata.name, strimzi.io/kind: $kind}
        template: *strimzi_template
  - {<<: *kafka_connect, kind: KafkaMirrorMaker2, plural: kafkamirrormaker2s, let: {kind: KafkaMirrorMaker2, replicas: 3}}
  - {<<: *kafka_connect, kind: KafkaBridge, plural: kafkabridges, let: {kind: KafkaBridge, replicas: 1}}

  # elastic/cloud-on-k8s 7b93383: pkg/controller/elasticsearch/nodespec, the pod.go of each other controller, and
  # pkg/controller/common/defaults/pod_template.go. Default resources apply only where none at all are given.
  - group: elasticsearch.k8s.elastic.co
    kind: Elasticsearch
    plural: elasticsearches
    versions: [v1]
    let: {cluster: {elasticsearch.k8s.elastic.co/cluster-name: $.metadata.name}}
    podSets:
      - forEach: $.spec.nodeSets
        let:
          main: elasticsearch
          pod: $item.podTemplate
          given: $item.resources
          own: "$pod.spec.containers[name=elasticsearch].resources"
          defaults: {requests: {memory: 2Gi}}
          labels:
            $merge:
              - $cluster
              - elasticsearch.k8s.elastic.co/statefulset-name: {$join: [$.metadata.name, -es-, $item.name]}
        name: $item.name
        replicas: {$first: [$item.count, 0]}
        labels: $labels
        template:
          $merge:
            - &elastic_template
              $merge:
                - $pod
                - spec: {containers: [{name: $main, resources: {$first: [{$merge: [$own, $given]}, $defaults]}}]}
            - $if:
                - {$not: [$pod.spec.affinity]}
                - spec:
                    affinity:
                      podAntiAffinity:
                        preferredDuringSchedulingIgnoredDuringExecution:
                          - weight: 100
                            podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: $cluster}}
            - $if:
                - $item.zoneAwareness
                - spec:
                    topologySpreadConstraints:
                      - maxSkew: 1
                        topologyKey: {$first: [$item.zoneAwareness.topologyKey, topology.kubernetes.io/zone]}
                        whenUnsatisfiable: DoNotSchedule
                        labelSelector: {matchLabels: $labels}
        volumeClaimTemplates:
          $first:
            - $item.volumeClaimTemplates
            - $if:
                - {$not: ["$pod.spec.volumes[name=elasticsearch-data]"]}
                - [{metadata: {name: elasticsearch-data}, spec: {accessModes: [ReadWriteOnce]}}]
  - group: kibana.k8s.elastic.co
    kind: Kibana
    plural: kibanas
    versions: [v1]
    let:
      main: kibana
      own: "$.spec.podTemplate.spec.containers[name=kibana].resources"
      defaults: {requests: {memory: 2Gi}}
      labels: {kibana.k8s.elastic.co/name: $.metadata.name}
    podSets: &elastic_pods
      - let: {pod: $.spec.podTemplate, given: $.spec.resources}
        replicas: {$first: [$.spec.count, 0]}
        labels: $labels
        template: *elastic_template
  - group: apm.k8s.elastic.co
    kind: ApmServer
    plural: apmservers
    versions: [v1]
    let:
      main: apm-server
      own: "$.spec.podTemplate.spec.containers[name=apm-server].resources"
      defaults: {requests: {memory: 512Mi}}
      labels: {apm.k8s.elastic.co/name: $.metadata.name}
    podSets: *elastic_pods
  - group: enterprisesearch.k8s.elastic.co
    kind: EnterpriseSearch
    plural: enterprisesearches
    versions: [v1]
    let:
      main: enterprise-search
      own: "$.spec.podTemplate.spec.containers[name=enterprise-search].resources"
      defaults: {requests: {memory: 4Gi}}
      labels: {enterprisesearch.k8s.elastic.co/name: $.metadata.name}
    podSets: *elastic_pods
  - group: logstash.k8s.elastic.co
    kind: Logstash
    plural: logstashes
    versions: [v1alpha1]
    let:
      main: logstash
      own: "$.spec.podTemplate.spec.containers[name=logstash].resources"
      defaults: {requests: {cpu: 1, memory: 2Gi}}
      labels: {logstash.k8s.elastic.co/name: $.metadata.name}
    podSets: *elastic_pods
  - group: beat.k8s.elastic.co
    kind: Beat
    plural: beats
    versions: [v1beta1]
    let:
      main: {$first: [$.spec.type, beat]}
      pod: &elastic_agent_template
        $first: [$.spec.daemonSet.podTemplate, $.spec.deployment.podTemplate, $.spec.statefulSet.podTemplate]
      own: {$if: [{$in: ["$pod.spec.containers[0].name", $main]}, "$pod.spec.containers[0].resources"]}
      defaults: {requests: {cpu: 100m, memory: 300Mi}}
      labels: {beat.k8s.elastic.co/name: $.metadata.name}
    podSets: &elastic_agent_pods
      - let: {given: $.spec.resources}
        perNode: $.spec.daemonSet
        replicas: {$first: [$.spec.deployment.replicas, $.spec.statefulSet.replicas, 1]}
        labels: $labels
        template: *elastic_template
  - group: agent.k8s.elastic.co
    kind: Agent
    plural: agents
    versions: [v1alpha1]
    let:
      main: agent
      pod: *elastic_agent_template
      own: "$pod.spec.containers[name=agent].resources"
      defaults: {requests: {cpu: 200m, memory: 400Mi}}
      labels: {agent.k8s.elastic.co/name: $.metadata.name}
    podSets: *elastic_agent_pods

  # ray-project/kuberay feeaf72: ray-operator/apis/ray/v1, and utils/util.go and common/{pod,job}.go of its controller.
  # Only Ray's own autoscaler moves a group between its bounds.
  - group: ray.io
    kind: RayCluster
    plural: rayclusters
    versions: [v1]
    let: {ray: $.spec, cluster: $.metadata.name}
    stopped: $.spec.suspend
    podSets:
      - &ray_head
        if: $ray
        name: head
        labels: {ray.io/cluster: $cluster, ray.io/node-type: {$if: [$cluster, head]}}
        template:
          $merge:
            - $ray.headGroupSpec.template
            - $if:
                - $ray.enableInTreeAutoscaling
                - spec:
                    containers:
                      - name: autoscaler
                        resources: {$first: [$ray.autoscalerOptions.resources, {requests: {cpu: 500m, memory: 512Mi}}]}
      - &ray_workers
        forEach: $ray.workerGroupSpecs
        name: $item.groupName
        replicas: {$min: [{$max: [$item.replicas, $item.minReplicas, 0]}, $item.maxReplicas]}
        podsPerReplica: {$if: [$item.suspend, 0, $item.numOfHosts]}
        minReplicas: {$if: [$ray.enableInTreeAutoscaling, {$first: [$item.minReplicas, 0]}]}
        maxReplicas: $item.maxReplicas
        labels:
          $if: [$cluster, {ray.io/cluster: $cluster, ray.io/node-type: worker, ray.io/group: $item.groupName}]
        template: $item.template
  - group: ray.io
    kind: RayService
    plural: rayservices
    versions: [v1]
    let: {ray: $.spec.rayClusterConfig, cluster: $.status.activeServiceStatus.rayClusterName}
    stopped: $.spec.suspend
    podSets: [*ray_head, *ray_workers]
  - group: ray.io
    kind: RayJob
    plural: rayjobs
    versions: [v1]
    let: {ray: $.spec.rayClusterSpec, cluster: $.status.rayClusterName}
    stopped: {$any: [$.spec.suspend, {$in: [$.status.jobDeploymentStatus, Complete, Failed, ValidationFailed]}]}
    podSets:
      - *ray_head
      - *ray_workers
      - if: {$in: [{$first: [$.spec.submissionMode, K8sJobMode]}, K8sJobMode]}
        name: submitter
        runsToCompletion: true
        template:
          $first:
            - $.spec.submitterPodTemplate
            - spec: {containers: [{name: ray-job-submitter, resources: {requests: {cpu: 500m, memory: 200Mi}}}]}

  # kubernetes-sigs/lws 060ab4d: api/leaderworkerset/v1/leaderworkerset_types.go
  - group: leaderworkerset.x-k8s.io
    kind: LeaderWorkerSet
    plural: leaderworkersets
    versions: [v1]
    let:
      group: $.spec.leaderWorkerTemplate
      has_workers: {$not: [{$in: [{$first: [$group.size, 1]}, 1]}]}
    podSets:
      - name: leader
        replicas: $.spec.replicas
        gang: $has_workers
        labels: {leaderworkerset.sigs.k8s.io/name: $.metadata.name, leaderworkerset.sigs.k8s.io/worker-index: "0"}
        template: {$first: [$group.leaderTemplate, $group.workerTemplate]}
        volumeClaimTemplates: $group.volumeClaimTemplates
      - name: worker
        replicas: $.spec.replicas
        podsPerReplica: {$sum: [{$first: [$group.size, 1]}, -1]}
        gang: true
        labels: {leaderworkerset.sigs.k8s.io/name: $.metadata.name}
        template: $.spec.leaderWorkerTemplate.workerTemplate
        volumeClaimTemplates: $group.volumeClaimTemplates

  # kubernetes-sigs/jobset 08dfbdf: api/jobset/v1alpha2/jobset_types.go. Jobs that wait for others count too.
  - group: jobset.x-k8s.io
    kind: JobSet
    plural: jobsets
    versions: [v1alpha2]
    stopped: {$any: [$.spec.suspend, {$first: [$.status.terminalState]}, "$.status.conditions[type=Completed].status",
                     "$.status.conditions[type=Failed].status"]}
    podSets:
      - forEach: $.spec.replicatedJobs
        let: {job: $item.template.spec}
        name: $item.name
        replicas: $item.replicas
        podsPerReplica: *job_pods
        runsToCompletion: true
        labels: &jobset_labels
          {jobset.sigs.k8s.io/jobset-name: $.metadata.name, jobset.sigs.k8s.io/replicatedjob-name: $item.name}
        template: $job.template

  # kubeflow/spark-operator 38082f3: api/v1beta2, and internal/scheduler/yunikorn/resourceusage for the memory.
  - group: sparkoperator.k8s.io
    kind: SparkApplication
    plural: sparkapplications
    versions: [v1beta2]
    let: {app: $.spec, name: $.metadata.name, scheduled: false}
    stopped: {$any: [$.spec.suspend, {$in: [$.status.applicationState.state, COMPLETED, FAILED, SUCCEEDING, FAILING]}]}
    podSets: &spark_pods
      - forEach:
          driver:
            pod: $app.driver
            cores: {$first: [$app.driver.coreRequest, $app.sparkConf.spark\.kubernetes\.driver\.request\.cores,
                             $app.driver.cores, $app.sparkConf.spark\.driver\.cores, 1]}
            heap: {$first: [$app.driver.memory, $app.sparkConf.spark\.driver\.memory, 1g]}
            overhead: {$first: [$app.driver.memoryOverhead, $app.sparkConf.spark\.driver\.memoryOverhead]}
            factor: $app.sparkConf.spark\.driver\.memoryOverheadFactor
          executor:
            pod: $app.executor
            cores: {$first: [$app.executor.coreRequest, $app.sparkConf.spark\.kubernetes\.executor\.request\.cores,
                             $app.executor.cores, $app.sparkConf.spark\.executor\.cores, 1]}
            heap: {$first: [$app.executor.memory, $app.sparkConf.spark\.executor\.memory, 1g]}
            overhead: {$first: [$app.executor.memoryOverhead, $app.sparkConf.spark\.executor\.memoryOverhead]}
            factor: $app.sparkConf.spark\.executor\.memoryOverheadFactor
            python: {$if: [{$in: [$app.type, Python]}, $app.sparkConf.spark\.executor\.pyspark\.memory]}
            offHeap: {$if: [$app.sparkConf.spark\.memory\.offHeap\.enabled, $app.sparkConf.spark\.memory\.offHeap\.size]}
            instances: {$first: [$app.executor.instances, $app.sparkConf.spark\.executor\.instances]}
            dynamic: {$first: [$app.dynamicAllocation.enabled, $app.sparkConf.spark\.dynamicAllocation\.enabled]}
        let:
          pod: $item.pod
          heap: {$mebibytes: [$item.heap]}
          factor: {$first: [$item.factor, $app.memoryOverheadFactor, $app.sparkConf.spark\.kubernetes\.memoryOverheadFactor,
                            {$if: [{$in: [$app.type, Python, R]}, 0.4, 0.1]}]}
          overhead: {$first: [{$mebibytes: [$item.overhead]}, {$max: [{$floor: [{$product: [$heap, $factor]}]}, 384]}]}
          memory: {$sum: [$heap, $overhead, {$mebibytes: [$item.python]}, {$mebibytes: [$item.offHeap]}]}
          # Spark overrides what a template says of these.
          size: {cpu: $item.cores, memory: {$join: [$memory, Mi]}}
          least: {$first: [$app.dynamicAllocation.minExecutors, $app.sparkConf.spark\.dynamicAllocation\.minExecutors, 0]}
          most: {$first: [$app.dynamicAllocation.maxExecutors, $app.sparkConf.spark\.dynamicAllocation\.maxExecutors]}
          initial:
            $if:
              - $item.dynamic
              - {$max: [$item.instances, $app.dynamicAllocation.initialExecutors, $least]}
              - {$first: [$item.instances, 1]}
          first: "$pod.template.spec.containers[0]"
        replicas: {$if: [$scheduled, 0, $initial]}
        minReplicas: {$if: [$scheduled, 0, {$if: [$item.dynamic, $least]}]}
        scheduled: $scheduled
        maxReplicas: {$if: [$item.dynamic, {$first: [$most, {$if: [$scheduled, $initial]}]}, $initial]}
        runsToCompletion: true
        labels: {$if: [$name, {sparkoperator.k8s.io/app-name: $name, spark-role: $key}]}
        template:
          $merge:
            - $pod.template
            - metadata: {labels: $pod.labels, annotations: $pod.annotations}
              spec:
                containers:
                  $merge:
                    - - name: {$first: [$first.name, {$join: [spark-kubernetes-, $key]}]}
                        resources:
                          requests: $size
                          limits: {$merge: [$size, {$entry: [$pod.gpu.name, $pod.gpu.quantity]}]}
                    - $pod.sidecars
                initContainers: $pod.initContainers
                affinity: $pod.affinity
                tolerations: $pod.tolerations
                nodeSelector: {$merge: [$app.nodeSelector, $pod.nodeSelector]}
                priorityClassName: $pod.priorityClassName
                hostNetwork: $pod.hostNetwork
  - group: sparkoperator.k8s.io
    kind: ScheduledSparkApplication
    plural: scheduledsparkapplications
    versions: [v1beta2]
    let: {app: $.spec.template, name: null, scheduled: true}
    stopped: $.spec.suspend
    podSets: *spark_pods

  # kubeflow/trainer, release-1.9: pkg/apis/kubeflow.org/v1. The MPI operator's own MPIJob has the same fields.
  - &training_job
    group: kubeflow.org
    kind: PyTorchJob
    plural: pytorchjobs
    versions: [v1]
    let: {roles: $.spec.pytorchReplicaSpecs}
    stopped: {$any: [$.spec.runPolicy.suspend, "$.status.conditions[type=Succeeded].status",
                     "$.status.conditions[type=Failed].status"]}
    podSets:
      - forEach: $roles
        let: {role: {$lower: [$key]}, elastic: {$if: [{$in: [$role, worker]}, $.spec.elasticPolicy]}}
        replicas: $item.replicas
        minReplicas: {$if: [$elastic.metrics, {$first: [$elastic.minReplicas, $elastic.maxReplicas]}]}
        maxReplicas: {$first: [$elastic.maxReplicas, $elastic.minReplicas]}
        scaleTarget: {$in: [$role, worker]}
        runsToCompletion: true
        labels: {training.kubeflow.org/job-name: $.metadata.name, training.kubeflow.org/replica-type: $role}
        template: $item.template
  - {<<: *training_job, kind: TFJob, plural: tfjobs, let: {roles: $.spec.tfReplicaSpecs}}
  - {<<: *training_job, kind: XGBoostJob, plural: xgboostjobs, let: {roles: $.spec.xgbReplicaSpecs}}
  - {<<: *training_job, kind: PaddleJob, plural: paddlejobs, let: {roles: $.spec.paddleReplicaSpecs}}
  - {<<: *training_job, kind: JAXJob, plural: jaxjobs, let: {roles: $.spec.jaxReplicaSpecs}}
  - {<<: *training_job, kind: MPIJob, plural: mpijobs, versions: [v2beta1, v1], let: {roles: $.spec.mpiReplicaSpecs}}

  # kubeflow/trainer 8c0f505: pkg/apis/trainer/v1alpha1, manifests/base/runtimes. On a cluster, its JobSet is read.
  - group: trainer.kubeflow.org
    kind: TrainJob
    let:
      runtime:
        $if:
          - {$in: [$.spec.runtimeRef.kind, TrainingRuntime]}
          - {$object: [TrainingRuntime.trainer.kubeflow.org, $.spec.runtimeRef.name]}
          - {$clusterObject: [ClusterTrainingRuntime.trainer.kubeflow.org, $.spec.runtimeRef.name]}
    stopped: {$any: [$.spec.suspend, "$.status.conditions[type=Complete].status", "$.status.conditions[type=Failed].status"]}
    omitted:
      $if:
        - $runtime
        - $if:
            - {$first: [$.spec.runtimePatches, $.spec.podTemplateOverrides]}
            - its patches of the runtime are not applied
        - its runtime is not in the input, so only the nodes that it sizes itself are planned
    podSets:
      - forEach:
          $first:
            - $runtime.spec.template.spec.replicatedJobs
            - [{name: node, template: {spec: {template: {spec: {containers: [{name: node}]}}}}}]
        let: {job: $item.template.spec, trains: {$in: [$item.name, node]}}
        name: $item.name
        replicas: $item.replicas
        podsPerReplica: {$if: [$trains, {$first: [$.spec.trainer.numNodes, $runtime.spec.mlPolicy.numNodes]}, *job_pods]}
        runsToCompletion: true
        labels: *jobset_labels
        template:
          $merge:
            - $job.template
            - {$if: [$trains, {spec: {containers: [{name: node, resources: $.spec.trainer.resourcesPerNode}]}}]}

  # knative/serving 98e5ef9: pkg/apis/autoscaling/register.go, and pkg/deployment/config.go for the queue proxy.
  - group: serving.knative.dev
    kind: Service
    plural: services
    versions: [v1]
    podSets:
      - let:
          pod: $.spec.template
          notes: {$merge: [$.metadata.annotations, $pod.metadata.annotations]}
          most: {$first: [$notes.autoscaling\.knative\.dev/max-scale, $notes.autoscaling\.knative\.dev/maxScale, 0]}
        minReplicas: {$first: [$notes.autoscaling\.knative\.dev/min-scale, $notes.autoscaling\.knative\.dev/minScale, 0]}
        maxReplicas: {$if: [{$not: [{$in: [$most, 0]}]}, $most]}
        labels: {serving.knative.dev/service: $.metadata.name}
        template:
          metadata: $pod.metadata
          spec:
            containers:
              $merge:
                - $pod.spec.containers
                - - &queue_proxy
                    name: queue-proxy
                    resources:
                      requests:
                        cpu: {$first: [$notes.queue\.sidecar\.serving\.knative\.dev/cpu-resource-request, 25m]}
                        memory: $notes.queue\.sidecar\.serving\.knative\.dev/memory-resource-request
            <<: &placement
              initContainers: $pod.spec.initContainers
              affinity: $pod.spec.affinity
              nodeSelector: $pod.spec.nodeSelector
              tolerations: $pod.spec.tolerations
              topologySpreadConstraints: $pod.spec.topologySpreadConstraints
              priorityClassName: $pod.spec.priorityClassName
              runtimeClassName: $pod.spec.runtimeClassName
              resourceClaims: $pod.spec.resourceClaims
              volumes: $pod.spec.volumes

  # kserve/kserve aaac4e2: pkg/apis/serving/v1beta1, and config/configmap/inferenceservice.yaml for the defaults. A model
  # takes what it does not state from the runtime that it names.
  - group: serving.kserve.io
    kind: InferenceService
    plural: inferenceservices
    versions: [v1beta1]
    let:
      notes: $.metadata.annotations
      mode: $notes.serving\.kserve\.io/deploymentMode
      raw: {$in: [$mode, RawDeployment, Standard]}
    stopped: $notes.serving\.kserve\.io/stop
    omitted:
      $if:
        - {$in: [$mode, ModelMesh]}
        - it runs in the pods of ModelMesh
        - {$if: [$.spec.predictor.workerSpec, the number of its workers follows from its runtime; only the head is planned]}
    podSets:
      - forEach: {predictor: $.spec.predictor, transformer: $.spec.transformer, explainer: $.spec.explainer}
        if: {$not: [{$in: [$mode, ModelMesh]}]}
        let:
          runtime:
            $first:
              - {$object: [ServingRuntime.serving.kserve.io, $item.model.runtime]}
              - {$clusterObject: [ClusterServingRuntime.serving.kserve.io, $item.model.runtime]}
          server: {$first: [$item.model, $item.sklearn, $item.xgboost, $item.tensorflow, $item.pytorch, $item.triton,
                            $item.onnx, $item.huggingface, $item.pmml, $item.lightgbm, $item.paddle, $item.art]}
          base: "$runtime.spec.containers[name=kserve-container].resources"
          given: {$merge: [$base, {$if: [$server, $server.resources, "$item.containers[0].resources"]}]}
          requests: {$merge: [{cpu: 1, memory: 2Gi}, {$without: [$given.limits, cpu, memory]}, $given.requests]}
          pod: {spec: {$merge: [{$if: [$runtime, {affinity: $runtime.spec.affinity, nodeSelector: $runtime.spec.nodeSelector,
                                                  tolerations: $runtime.spec.tolerations}]}, $item]}}
          least: {$max: [{$first: [$item.minReplicas, 1]}, {$if: [$raw, 1]}]}
        minReplicas: $least
        maxReplicas: {$if: [{$in: [{$first: [$item.maxReplicas, 0]}, 0]}, {$if: [$raw, $least]}, $item.maxReplicas]}
        labels: {serving.kserve.io/inferenceservice: $.metadata.name, component: $key}
        template:
          metadata: {labels: {$merge: [$.metadata.labels, $item.labels]}, annotations: {$merge: [$notes, $item.annotations]}}
          spec:
            containers:
              $merge:
                - [{name: kserve-container, resources: {requests: $requests}}, {$if: [{$not: [$raw]}, *queue_proxy]}]
                - {$if: [$server, $item.containers, "$item.containers[1:]"]}
            <<: *placement
  - {group: serving.kserve.io, kind: LLMInferenceService, omitted: its pods follow from presets that KServe holds}

  # What deploys manifests from elsewhere. Those that a repository holds itself are rendered before they get here.
  - {group: helm.toolkit.fluxcd.io, kind: HelmRelease, omitted: &chart "its chart was not rendered, so its pods are unknown"}
  - {group: helm.cattle.io, kind: HelmChart, omitted: *chart}
  - {group: helm.crossplane.io, kind: Release, omitted: *chart}
  - {group: kustomize.toolkit.fluxcd.io, kind: Kustomization,
     omitted: &source "its source was not rendered, so its pods are unknown"}
  - {group: argoproj.io, kind: Application, omitted: *source}
  - {group: argoproj.io, kind: ApplicationSet, omitted: *source}
  - {group: fluxcd.controlplane.io, kind: ResourceSet, omitted: *source}
  - {group: fleet.cattle.io, kind: GitRepo, omitted: *source}
  - {group: kappctrl.k14s.io, kind: App, omitted: *source}
  - {group: packaging.carvel.dev, kind: PackageInstall, omitted: *source}
  - {group: operators.coreos.com, kind: Subscription, omitted: *source}

  # What looks as if it made pods, but makes none that last. `*` is every other kind of the group.
  - {<<: *no_pods, group: kafka.strimzi.io, kind: KafkaTopic}
  - {<<: *no_pods, group: core.strimzi.io, kind: StrimziPodSet}
  - {<<: *no_pods, group: serving.kserve.io, kind: ServingRuntime}
  - {<<: *no_pods, group: serving.kserve.io, kind: ClusterServingRuntime}
  - {<<: *no_pods, group: serving.kserve.io, kind: ClusterStorageContainer}
  - {<<: *no_pods, group: trainer.kubeflow.org, kind: TrainingRuntime}
  - {<<: *no_pods, group: trainer.kubeflow.org, kind: ClusterTrainingRuntime}
  - {<<: *no_pods, group: argoproj.io, kind: AnalysisTemplate}
  - {<<: *no_pods, group: argoproj.io, kind: ClusterAnalysisTemplate}
  - {<<: *no_pods, group: argoproj.io, kind: WorkflowTemplate}
  - {<<: *no_pods, group: argoproj.io, kind: ClusterWorkflowTemplate}
  - {<<: *no_pods, group: postgresql.cnpg.io, kind: ImageCatalog}
  - {<<: *no_pods, group: postgresql.cnpg.io, kind: ClusterImageCatalog}
  - {<<: *no_pods, group: cert-manager.io, kind: "*"}
  - {<<: *no_pods, group: image.toolkit.fluxcd.io, kind: "*"}
  - {<<: *no_pods, group: source.toolkit.fluxcd.io, kind: "*"}
  - {<<: *no_pods, group: kyverno.io, kind: "*"}
  - {<<: *no_pods, group: kueue.x-k8s.io, kind: "*"}
  - {<<: *no_pods, group: constraints.gatekeeper.sh, kind: "*"}
  - {<<: *no_pods, group: templates.gatekeeper.sh, kind: "*"}
