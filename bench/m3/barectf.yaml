# The leanest trace type that holds the workloads: an 8-bit event id, a 32-bit time, no optional fields.
--- !<tag:barectf.org,2020/3/config>
trace:
  type:
    $include: [stdint.yaml]
    native-byte-order: little-endian
    $features:
      magic-field-type: true
      uuid-field-type: false
      data-stream-type-id-field-type: false
    clock-types:
      counter:
        frequency: 25000000
        $c-type: uint32_t
    data-stream-types:
      default:
        $is-default: true
        $default-clock-type-name: counter
        $features:
          packet:
            total-size-field-type: uint16
            content-size-field-type: uint16
            beginning-timestamp-field-type: false
            end-timestamp-field-type: false
            discarded-event-records-counter-snapshot-field-type: uint32
          event-record:
            type-id-field-type: uint8
            timestamp-field-type: byte-packed-uint32
        event-record-types:
          begin:
            payload-field-type:
              class: structure
              members:
                - site: uint8
          end: {}
          log:
            payload-field-type:
              class: structure
              members:
                - site: uint8
                - a: byte-packed-uint32
                - b: byte-packed-uint32
