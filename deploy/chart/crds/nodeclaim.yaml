apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodeclaims.karpenter.sh
spec:
  group: karpenter.sh
  scope: Cluster
  names:
    kind: NodeClaim
    listKind: NodeClaimList
    singular: nodeclaim
    plural: nodeclaims
    categories: [karpenter]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Type, type: string, jsonPath: '.metadata.labels.node\.kubernetes\.io/instance-type'}
        - {name: Capacity, type: string, jsonPath: '.metadata.labels.karpenter\.sh/capacity-type'}
        - {name: Zone, type: string, jsonPath: '.metadata.labels.topology\.kubernetes\.io/zone'}
        - {name: Node, type: string, jsonPath: '.status.nodeName'}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Age, type: date, jsonPath: '.metadata.creationTimestamp'}
        - {name: ImageID, type: string, priority: 1, jsonPath: '.status.imageID'}
        - {name: ID, type: string, priority: 1, jsonPath: '.status.providerID'}
        - {name: NodePool, type: string, priority: 1, jsonPath: '.metadata.labels.karpenter\.sh/nodepool'}
        - {name: NodeClass, type: string, priority: 1, jsonPath: '.spec.nodeClassRef.name'}
        - {name: Drifted, type: string, priority: 1, jsonPath: '.status.conditions[?(@.type=="Drifted")].status'}
      schema:
        openAPIV3Schema:
          description: One machine, from the request for it until it is gone. Deleting the claim drains and ends it.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [nodeClassRef, requirements]
              x-kubernetes-validations:
                - {message: "a claim's spec cannot change: delete it and make another", rule: oldSelf == self}
              properties:
                requirements:
                  description: The machine's labels meet all of these.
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
                          - message: of the labels of karpenter.sh, only capacity-type and nodepool may be required
                            rule: >-
                              self in ['karpenter.sh/capacity-type', 'karpenter.sh/nodepool']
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
                resources:
                  type: object
                  properties:
                    requests:
                      description: What the machine must have room for, daemons included.
                      type: object
                      additionalProperties: &quantity
                        x-kubernetes-int-or-string: true
                        anyOf: [{type: integer}, {type: string}]
                        pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][+-]?[0-9.]+)?$'
                nodeClassRef:
                  description: >-
                    The provider's settings for the machine. Without group and kind, those of the running provider
                    apply.
                  type: object
                  required: [name]
                  properties:
                    name: {type: string, minLength: 1}
                    kind:
                      type: string
                      minLength: 1
                    group:
                      description: An API group without its version, such as karpenter.k8s.aws.
                      type: string
                      pattern: '^[^/]+$'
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
                  description: Something on the node lifts these once it has started, so pods need not tolerate them.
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
                    The longest a drain may take. Pods are then deleted, whatever protects them. Unset, there is no
                    limit.
                  type: string
                  pattern: '^([0-9]+[hms])+$'
            status:
              type: object
              properties:
                providerID: {type: string, description: Equals that of its Node.}
                nodeName: {type: string, description: Set once the Node has registered.}
                imageID: {type: string}
                capacity: {type: object, additionalProperties: *quantity}
                allocatable: {type: object, additionalProperties: *quantity}
                lastPodEventTime:
                  description: When a pod last came or went. The pool's consolidateAfter counts from here.
                  type: string
                  format: date-time
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, lastTransitionTime]
                    properties:
                      type: {type: string, minLength: 1, maxLength: 316}
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason: {type: string, maxLength: 1024}
                      message: {type: string, maxLength: 32768}
                      lastTransitionTime: {type: string, format: date-time}
                      observedGeneration: {type: integer, format: int64, minimum: 0}
