use super::*;

const ID: u32 = 9;

static FORMAT: BlockFormat = BlockFormat::new(
    ID,
    &[
        Abbreviation { code: 1, widths: &[2, 17], tail: Tail::None },
        Abbreviation { code: 2, widths: &[4], tail: Tail::Char6 },
        Abbreviation { code: 2, widths: &[4], tail: Tail::Fixed(7) },
        Abbreviation { code: 3, widths: &[], tail: Tail::Vbr(3) },
        Abbreviation { code: 4, widths: &[6], tail: Tail::Blob },
    ],
);

type Records = Vec<(u32, Vec<u64>, Vec<u8>)>;

fn encode(contents: impl FnOnce(&mut Encoder)) -> Vec<u8> {
    let mut out = Encoder::top();
    out.block(&FORMAT, |out| {
        out.define(&FORMAT);
        contents(out);
    });
    [&crate::MAGIC[..], &out.into_bytes()].concat()
}

fn decode(bytes: &[u8]) -> crate::error::Result<Records> {
    let (stream, mut records) = (Stream { bytes, info: &BlockInfo::default() }, Vec::new());
    stream.records(stream.top_blocks().next().unwrap()?, |record| {
        records.push((record.code, record.fields.to_vec(), record.blob.to_vec()));
        Ok(())
    })?;
    Ok(records)
}

#[test]
fn any_record_comes_back_whichever_abbreviation_it_gets() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut record = |_| {
        let (code, kind) = (random.u32(1..6), random.u8(..3));
        let fields = (0..random.usize(..5).pow(3).min(random.usize(1..70))).map(|_| match kind {
            0 => random.alphanumeric().into(),
            1 => random.u64(..130),
            _ => random.u64(..) >> random.u32(..64),
        });
        (code + u32::from(code == 4), fields.collect(), Vec::new())
    };
    let records: Records = (0..2000).map(&mut record).collect();
    let bytes = encode(|out| {
        for stretch in records.chunks(7) {
            let mut part = Encoder::inside(&FORMAT);
            stretch.iter().for_each(|(code, fields, _)| part.record_of(*code, fields.iter().copied()));
            out.append(&part);
        }
    });
    assert_eq!(decode(&bytes).unwrap(), records);
}

#[test]
fn a_blob_of_any_length_comes_back() {
    let records: Records = (0..9).map(|length| (4, vec![length], vec![0xff; length as usize])).collect();
    let bytes = encode(|out| {
        for (code, fields, blob) in &records {
            out.fields.extend(fields);
            out.blob(*code, blob);
        }
    });
    assert_eq!(decode(&bytes).unwrap(), records);
}

#[test]
fn chunks_are_packed_from_the_lowest_bit() {
    assert_eq!(Encoder::pack([3, 32 + 5].into_iter()), (3 | (32 + 5) << 6 | 1u32 << 12).to_le_bytes());
}

#[test]
fn a_count_of_billions_is_refused_before_room_is_made_for_it() {
    // Entries of six bits line up with the chunks of an unabbreviated record: its code, its count and its fields.
    let contents = Encoder::pack([UNABBREVIATED, 1, 4_000_000_000, 0].into_iter());
    let header = [ENTER_BLOCK as u32 | ID << 2 | 6 << 10, contents.len() as u32 / 4].map(u32::to_le_bytes);
    let error = decode(&[&crate::MAGIC[..], &header.concat(), &contents].concat()).unwrap_err();
    assert_eq!(error.to_string(), "a record claims 4000000000 fields, more than its block can hold, at byte 12");
}
