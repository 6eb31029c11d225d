apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodepools.karpenter.sh
spec:
  group: karpenter.sh
  scope: Cluster
  names:
    kind: NodePool
    listKind: NodePoolList
    singular: nodepool
    plural: nodepools
    categories: [karpenter]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
        scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.nodes}
      additionalPrinterColumns:
        - {name: NodeClass, type: string, jsonPath: '.spec.template.spec.nodeClassRef.name'}
        - {name: Nodes, type: string, jsonPath: '.status.nodes'}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Age, type: date, jsonPath: '.metadata.creationTimestamp'}
        - {name: Weight, type: integer, priority: 1, jsonPath: '.spec.weight'}
        - {name: CPU, type: string, priority: 1, jsonPath: '.status.resources.cpu'}
        - {name: Memory, type: string, priority: 1, jsonPath: '.status.resources.memory'}
      schema:
        openAPIV3Schema:
          description: Which nodes may be launched, how many, and when they may be taken away.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [template]
              x-kubernetes-validations:
                - message: replicas cannot be added or removed, since a pool is static or dynamic for life
                  rule: has(oldSelf.replicas) == has(self.replicas)
                - message: a pool with replicas takes no weight
                  rule: "!(has(self.replicas) && has(self.weight))"
                - message: a pool with replicas can limit only nodes
                  rule: >-
                    !(has(self.replicas) && has(self.limits)) || size(self.limits) == ('nodes' in self.limits ? 1 : 0)
              properties:
                weight:
                  description: A pod goes to the heaviest pool that can take it. Pools of equal weight compete on price.
                  type: integer
                  format: int32
                  minimum: 1
                  maximum: 100
                limits:
                  description: The most capacity that the pool's nodes may add up to. The key nodes limits their number.
                  type: object
                  additionalProperties: &quantity
                    x-kubernetes-int-or-string: true
                    anyOf: [{type: integer}, {type: string}]
                    pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][+-]?[0-9.]+)?$'
                replicas:
                  description: Keeps this many nodes, whatever the demand. Needs the gate StaticCapacity.
                  type: integer
                  format: int64
                  minimum: 0
                template:
                  description: What each node gets. A change marks the nodes that no longer match as drifted.
                  type: object
                  required: [spec]
                  properties:
                    metadata:
                      type: object
                      properties:
                        annotations:
                          type: object
                          x-kubernetes-map-type: granular
                          additionalProperties: {type: string}
                        labels:
                          type: object
                          maxProperties: 100
                          x-kubernetes-map-type: atomic
                          additionalProperties:
                            type: string
                            maxLength: 63
                            pattern: '^([A-Za-z0-9]+([-_.]+[A-Za-z0-9]+)*)?$'
                          x-kubernetes-validations:
                            - message: each node has a hostname of its own, so none can be set
                              rule: "!('kubernetes.io/hostname' in self)"
                            - message: of the labels of karpenter.sh, only karpenter.sh/capacity-type may be set
                              rule: >-
                                !self.exists(key, key != 'karpenter.sh/capacity-type'
                                && key.matches('^[^/]*karpenter[.]sh(/|$)'))
                    spec:
                      type: object
                      required: [nodeClassRef, requirements]
                      properties:
                        requirements:
                          description: A node's labels meet all of these, and the rules of its pods.
                          type: array
                          maxItems: 100
                          x-kubernetes-list-type: atomic
                          items:
                            type: object
                            required: [key, operator]
                            properties:
                              key:
                                description: A node label.
                                type: string
                                maxLength: 316
                                pattern: '^([a-z0-9]+((\.|-+)[a-z0-9]+)*/)?[A-Za-z0-9]+([-_.]+[A-Za-z0-9]+)*$'
                                x-kubernetes-validations:
                                  - message: each node has a hostname of its own, so none can be required
                                    rule: self != 'kubernetes.io/hostname'
                                  - message: of the labels of karpenter.sh, only karpenter.sh/capacity-type may be required
                                    rule: >-
                                      self == 'karpenter.sh/capacity-type'
                                      || !self.matches('^[^/]*karpenter[.]sh(/|$)')
                              operator:
                                type: string
                                enum: [In, NotIn, Exists, DoesNotExist, Gt, Gte, Lt, Lte]
                              values:
                                type: array
                                x-kubernetes-list-type: atomic
                                items: {type: string}
                              minValues:
                                description: How many values of the label a launch must still be free to choose from.
                                type: integer
                                minimum: 1
                                maximum: 50
                            x-kubernetes-validations:
                              - message: In needs at least one value, and no fewer than minValues
                                rule: >-
                                  self.operator != 'In'
                                  || has(self.values) && size(self.values) >= (has(self.minValues) ? self.minValues : 1)
                              - message: Gt, Gte, Lt and Lte need one value, a whole number that is not negative
                                rule: >-
                                  !(self.operator in ['Gt', 'Gte', 'Lt', 'Lte'])
                                  || has(self.values) && size(self.values) == 1 && int(self.values[0]) >= 0
                        nodeClassRef:
                          description: >-
                            The provider's settings for the machine. Without group and kind, those of the running
                            provider apply.
                          type: object
                          required: [name]
                          properties:
                            name: {type: string, minLength: 1}
                            kind:
                              type: string
                              minLength: 1
                              x-kubernetes-validations:
                                - {message: "a pool cannot change its provider: make a new pool", rule: self == oldSelf}
                            group:
                              description: An API group without its version, such as karpenter.k8s.aws.
                              type: string
                              pattern: '^[^/]+$'
                              x-kubernetes-validations:
                                - {message: "a pool cannot change its provider: make a new pool", rule: self == oldSelf}
                        taints:
                          description: Keep away the pods that do not tolerate them.
                          type: array
                          x-kubernetes-list-type: atomic
                          items: &taint
                            type: object
                            required: [key, effect]
                            properties:
                              key: &word
                                type: string
                                pattern: '^([a-z0-9]+((\.|-+)[a-z0-9]+)*/)?[A-Za-z0-9]+([-_.]+[A-Za-z0-9]+)*$'
                              value: *word
                              effect: {type: string, enum: [NoSchedule, PreferNoSchedule, NoExecute]}
                              timeAdded: {type: string, format: date-time}
                        startupTaints:
                          description: >-
                            Something on the node lifts these once it has started, so pods need not tolerate them.
                          type: array
                          x-kubernetes-list-type: atomic
                          items: *taint
                        expireAfter:
                          description: The age at which a node is drained and removed, such as 720h, or Never.
                          type: string
                          default: 720h
                          pattern: '^(Never|([0-9]+[hms])+)$'
                        terminationGracePeriod:
                          description: >-
                            The longest a drain may take. Pods are then deleted, whatever protects them. Unset,
                            there is no limit.
                          type: string
                          pattern: '^([0-9]+[hms])+$'
                disruption:
                  description: When running nodes may be removed or replaced.
                  type: object
                  default: {consolidateAfter: 0s}
                  properties:
                    consolidationPolicy:
                      description: >-
                        WhenEmpty removes only empty nodes. WhenEmptyOrUnderutilized also moves pods to save money.
                        Balanced does so only where the saving is large for the pods that it disturbs.
                      type: string
                      default: WhenEmptyOrUnderutilized
                      enum: [WhenEmpty, WhenEmptyOrUnderutilized, Balanced]
                    consolidateAfter:
                      description: How long no pod must have come or gone before a node may be consolidated, or Never.
                      type: string
                      default: 0s
                      pattern: '^(Never|([0-9]+[hms])+)$'
                    budgets:
                      description: How many nodes may be disrupted at once. Of those in force, the tightest holds.
                      type: array
                      maxItems: 50
                      x-kubernetes-list-type: atomic
                      default: [{nodes: 10%}]
                      items:
                        type: object
                        required: [nodes]
                        x-kubernetes-validations:
                          - message: give both schedule and duration, or neither
                            rule: has(self.duration) == has(self.schedule)
                        properties:
                          nodes:
                            description: A number, or a percentage of the pool, which is rounded up.
                            type: string
                            default: 10%
                            pattern: '^([0-9]+|[0-9][0-9]?%|100%)$'
                          reasons:
                            description: What the budget covers. Unset, it covers all three.
                            type: array
                            maxItems: 50
                            x-kubernetes-list-type: set
                            items: {type: string, enum: [Empty, Drifted, Underutilized]}
                          schedule:
                            description: >-
                              When the budget comes into force, in cron's form and in UTC. Unset, it always is.
                            type: string
                            pattern: '^@(hourly|daily|midnight|weekly|monthly|yearly|annually)|(.+\s){4}.+$'
                          duration:
                            description: How long it then stays in force, in hours and minutes.
                            type: string
                            pattern: '^([0-9]+h[0-9]+m|[0-9]+[hm])(0s)?$'
            status:
              type: object
              properties:
                nodes: {type: integer, format: int64, default: 0}
                resources:
                  description: The capacity of the pool's nodes, which is what limits are held against.
                  type: object
                  additionalProperties: *quantity
                nodeClassObservedGeneration: {type: integer, format: int64}
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type: {type: string, minLength: 1, maxLength: 316}
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason: {type: string, minLength: 1, maxLength: 1024}
                      message: {type: string, maxLength: 32768}
                      lastTransitionTime: {type: string, format: date-time}
                      observedGeneration: {type: integer, format: int64, minimum: 0}
