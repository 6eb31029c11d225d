apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ec2nodeclasses.karpenter.k8s.aws
spec:
  group: karpenter.k8s.aws
  scope: Cluster
  names:
    kind: EC2NodeClass
    listKind: EC2NodeClassList
    singular: ec2nodeclass
    plural: ec2nodeclasses
    shortNames: [ec2nc, ec2ncs]
    categories: [karpenter]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Age, type: date, jsonPath: '.metadata.creationTimestamp'}
        - {name: Role, type: string, priority: 1, jsonPath: '.spec.role'}
      schema:
        openAPIV3Schema:
          description: Settings for the instances of the AWS provider.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [amiSelectorTerms, subnetSelectorTerms, securityGroupSelectorTerms]
              x-kubernetes-validations:
                - message: give one of role and instanceProfile
                  rule: has(self.role) != has(self.instanceProfile)
                - message: amiFamily is needed unless an alias selects the images
                  rule: has(self.amiFamily) || self.amiSelectorTerms.exists(term, has(term.alias))
                - message: amiFamily must be Custom or the family of the alias
                  rule: >-
                    !has(self.amiFamily) || self.amiFamily == 'Custom' || self.amiSelectorTerms.all(term,
                    !has(term.alias) || term.alias.startsWith(self.amiFamily.lowerAscii() + '@'))
              properties:
                # Identity
                role:
                  description: The nodes' IAM role, for which the controller keeps an instance profile.
                  type: string
                  minLength: 1
                instanceProfile:
                  description: An instance profile that you keep yourself.
                  type: string
                  minLength: 1
                tags:
                  description: Put on the instances, their volumes and their launch templates.
                  type: object
                  additionalProperties: {type: string}
                  x-kubernetes-validations:
                    - message: a tag needs a key
                      rule: "!('' in self)"
                    - message: the tags that name the cluster, pool, claim and class are the controller's to set
                      rule: >-
                        !['eks:eks-cluster-name', 'karpenter.sh/nodepool', 'karpenter.sh/nodeclaim',
                        'karpenter.k8s.aws/ec2nodeclass'].exists(key, key in self)
                        && !self.exists(key, key.startsWith('kubernetes.io/cluster'))

                # Software
                amiFamily:
                  description: Decides the form of the user data and the default disks.
                  type: string
                  enum: [AL2, AL2023, Bottlerocket, Windows2019, Windows2022, Windows2025, Custom]
                amiSelectorTerms:
                  description: An image is selected if it meets all fields of any one term.
                  type: array
                  minItems: 1
                  maxItems: 30
                  x-kubernetes-validations:
                    - message: a term with an alias must be the only term
                      rule: size(self) == 1 || self.all(term, !has(term.alias))
                  items:
                    type: object
                    x-kubernetes-validations:
                      - message: a term needs alias, id, name, ssmParameter or tags
                        rule: has(self.alias) || has(self.id) || has(self.name) || has(self.ssmParameter) || has(self.tags)
                      - message: alias and id each stand alone in their term
                        rule: >-
                          [has(self.alias), has(self.id), has(self.name) || has(self.owner) || has(self.tags)]
                          .filter(given, given).size() <= 1
                    properties:
                      alias:
                        description: An image of EKS as family@version, such as al2023@latest.
                        type: string
                        maxLength: 30
                        x-kubernetes-validations:
                          - message: >-
                              must be al2, al2023 or bottlerocket, then @ and a version or latest;
                              or windows2019, windows2022 or windows2025, then @latest
                            rule: self.matches('^((al2|al2023|bottlerocket)@.+|windows20(19|22|25)@latest(@.*)?)$')
                      id: {type: string, pattern: 'ami-[0-9a-z]+'}
                      name: {type: string, description: May hold wildcards.}
                      owner: {type: string, description: "An account id, self, amazon or aws-marketplace."}
                      ssmParameter: {type: string, description: A parameter whose value is the image's id.}
                      tags: &selectedTags
                        description: The value * matches any value.
                        type: object
                        maxProperties: 20
                        additionalProperties: {type: string, minLength: 1}
                        x-kubernetes-validations:
                          - {message: a tag needs a key, rule: "!('' in self)"}
                userData:
                  description: Merged with what joins the node to the cluster. The family Custom passes it on unchanged.
                  type: string
                kubelet:
                  description: The kubelet's settings. Those that reserve resources or limit pods also count in plans.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  additionalProperties: {x-kubernetes-preserve-unknown-fields: true}

                # Network
                subnetSelectorTerms:
                  description: Nodes are launched in the subnets that meet any one term.
                  type: array
                  minItems: 1
                  maxItems: 30
                  x-kubernetes-validations:
                    - message: a term takes id or tags, not both
                      rule: self.exists(term, has(term.id) != has(term.tags))
                  items:
                    type: object
                    x-kubernetes-validations:
                      - {message: a term needs id or tags, rule: has(self.id) || has(self.tags)}
                    properties:
                      id: {type: string, pattern: 'subnet-[0-9a-z]+'}
                      tags: *selectedTags
                securityGroupSelectorTerms:
                  description: Nodes get every group that meets any one term.
                  type: array
                  minItems: 1
                  maxItems: 30
                  x-kubernetes-validations:
                    - message: a term takes only one of id, name and tags
                      rule: >-
                        self.exists(term, !has(term.id) || !has(term.name) && !has(term.tags))
                        && self.exists(term, !has(term.name) || !has(term.id) && !has(term.tags))
                  items:
                    type: object
                    x-kubernetes-validations:
                      - {message: "a term needs id, name or tags", rule: has(self.id) || has(self.name) || has(self.tags)}
                    properties:
                      id: {type: string, pattern: 'sg-[0-9a-z]+'}
                      name: {type: string}
                      tags: *selectedTags
                associatePublicIPAddress: {type: boolean, description: "Unset, the subnet decides."}
                ipPrefixCount:
                  description: The number of address prefixes for the first interface.
                  type: integer
                  format: int32
                  minimum: 0
                networkInterfaces:
                  description: The interfaces to launch with, in place of the usual one.
                  type: array
                  maxItems: 150
                  x-kubernetes-validations:
                    - message: device 0 of card 0 must be listed, with the type interface
                      rule: >-
                        size(self) == 0 || self.exists(one,
                        one.interfaceType == 'interface' && one.networkCardIndex == 0 && one.deviceIndex == 0)
                    - message: a card takes each deviceIndex once, and at most one efa-only interface
                      rule: >-
                        self.all(one, self.exists_one(other, other.networkCardIndex == one.networkCardIndex
                        && (other.deviceIndex == one.deviceIndex
                        || other.interfaceType == 'efa-only' && one.interfaceType == 'efa-only')))
                  items:
                    type: object
                    required: [networkCardIndex, deviceIndex, interfaceType]
                    properties:
                      networkCardIndex: {type: integer, format: int32, minimum: 0}
                      deviceIndex: {type: integer, format: int32, minimum: 0}
                      interfaceType: {type: string, enum: [interface, efa-only]}
                connectionTracking:
                  description: The seconds after which the interfaces forget an idle connection.
                  type: object
                  minProperties: 1
                  properties:
                    tcpEstablishedTimeout: {type: integer, format: int32, minimum: 60, maximum: 432000}
                    udpStreamTimeout: {type: integer, format: int32, minimum: 60, maximum: 180}
                    udpTimeout: {type: integer, format: int32, minimum: 30, maximum: 60}
                metadataOptions:
                  description: >-
                    Access to the instance metadata service. The defaults keep it from pods off the host's network.
                  type: object
                  default:
                    httpEndpoint: enabled
                    httpProtocolIPv6: disabled
                    httpPutResponseHopLimit: 1
                    httpTokens: required
                  properties:
                    httpEndpoint: {type: string, default: enabled, enum: [enabled, disabled]}
                    httpProtocolIPv6: {type: string, default: disabled, enum: [enabled, disabled]}
                    httpPutResponseHopLimit: {type: integer, format: int64, default: 1, minimum: 1, maximum: 64}
                    httpTokens: {type: string, default: required, enum: [required, optional]}

                # Disks
                instanceStorePolicy:
                  description: RAID0 joins the local disks, and makes them the node's ephemeral storage.
                  type: string
                  enum: [RAID0]
                blockDeviceMappings:
                  description: The EBS volumes, in place of the family's.
                  type: array
                  maxItems: 50
                  x-kubernetes-validations:
                    - message: only one volume can be the rootVolume
                      rule: size(self.filter(disk, has(disk.rootVolume) && disk.rootVolume)) < 2
                  items:
                    type: object
                    properties:
                      deviceName: {type: string}
                      rootVolume: {type: boolean, description: Marks the volume that holds the pods' ephemeral storage.}
                      ebs:
                        type: object
                        x-kubernetes-validations:
                          - message: a volume needs volumeSize or snapshotID
                            rule: has(self.volumeSize) || has(self.snapshotID)
                          - message: volumeInitializationRate needs a snapshotID
                            rule: has(self.snapshotID) && size(self.snapshotID) > 0 || !has(self.volumeInitializationRate)
                        properties:
                          volumeSize:
                            description: A whole number of G, Gi, T or Ti.
                            type: string
                            maxLength: 7
                            pattern: '^([1-9][0-9]*Gi?|([1-9][0-9]?)?Ti?)$'
                            x-kubernetes-validations:
                              - message: a volume holds at most 64T
                                rule: "!isQuantity(self) || !quantity(self).isGreaterThan(quantity('64T'))"
                          volumeType: {type: string, enum: [gp2, gp3, io1, io2, sc1, st1, standard]}
                          iops: {type: integer, format: int64}
                          throughput: {type: integer, format: int64, description: In MiB a second.}
                          encrypted: {type: boolean}
                          kmsKeyID: {type: string}
                          deleteOnTermination: {type: boolean}
                          snapshotID: {type: string}
                          volumeInitializationRate:
                            description: The MiB a second at which the snapshot is loaded.
                            type: integer
                            format: int32
                            minimum: 100
                            maximum: 300

                # The machine
                capacityReservationSelectorTerms:
                  description: The reservations that meet any one term are used before paid capacity.
                  type: array
                  maxItems: 30
                  x-kubernetes-validations:
                    - message: give at least one term, and let an id stand alone in its term
                      rule: >-
                        self.exists(term,
                        !has(term.id) || !has(term.tags) && !has(term.ownerID) && !has(term.instanceMatchCriteria))
                  items:
                    type: object
                    x-kubernetes-validations:
                      - message: a term needs id, instanceMatchCriteria or tags
                        rule: has(self.id) || has(self.instanceMatchCriteria) || has(self.tags)
                    properties:
                      id: &reservationId {type: string, pattern: '^cr-[0-9a-z]+$'}
                      ownerID: &account {type: string, pattern: '^[0-9]{12}$'}
                      instanceMatchCriteria: &matching {type: string, enum: [open, targeted]}
                      tags: *selectedTags
                placementGroupSelector:
                  description: The placement group to launch into, by either its name or its id.
                  type: object
                  minProperties: 1
                  maxProperties: 1
                  properties:
                    name: {type: string, minLength: 1}
                    id: {type: string, pattern: '^pg-[0-9a-z]+$'}
                cpuOptions:
                  type: object
                  properties:
                    nestedVirtualization: {type: string, enum: [enabled, disabled]}
                detailedMonitoring: {type: boolean, description: Has CloudWatch sample the instances each minute.}
                context: {type: string, description: Passed to CreateFleet as its Context.}
            status:
              description: What the selectors found.
              type: object
              properties:
                instanceProfile: {type: string}
                subnets:
                  type: array
                  items:
                    type: object
                    required: [id, zone]
                    properties:
                      id: {type: string}
                      zone: {type: string}
                      zoneID: {type: string}
                securityGroups:
                  type: array
                  items:
                    type: object
                    required: [id]
                    properties:
                      id: {type: string}
                      name: {type: string}
                amis:
                  type: array
                  items:
                    type: object
                    required: [id, requirements]
                    properties:
                      id: {type: string}
                      name: {type: string}
                      deprecated: {type: boolean}
                      requirements:
                        description: The instance types that can boot the image.
                        type: array
                        items:
                          type: object
                          required: [key, operator]
                          properties:
                            key: {type: string}
                            operator: {type: string}
                            values: {type: array, x-kubernetes-list-type: atomic, items: {type: string}}
                capacityReservations:
                  type: array
                  items:
                    type: object
                    required: [id, ownerID, instanceType, availabilityZone, instanceMatchCriteria]
                    properties:
                      id: *reservationId
                      ownerID: *account
                      instanceType: {type: string}
                      availabilityZone: {type: string}
                      instanceMatchCriteria: *matching
                      reservationType: {type: string, default: default, enum: [default, capacity-block]}
                      state: {type: string, default: active, enum: [active, expiring]}
                      interruptible: {type: boolean}
                      endTime: {type: string, format: date-time}
                conditions:
                  type: array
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
